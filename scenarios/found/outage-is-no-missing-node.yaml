version: 1
name: outage-is-no-missing-node
description: With deleteSqsMsgIfNodeNotFound, a notice that meets an API server outage stays in the queue until its node is cordoned.
labels: [core, faults, messages]
handler:
  mode: queue
  values: {deleteSqsMsgIfNodeNotFound: true, sqsMsgVisibilityTimeoutSec: 3}
nodeGroups:
  - {name: spot, joinDelay: 0s, healthCheckDelay: 0s}
steps:
  - fault: {call: kubernetes, effect: serverError, times: 5}
  - spotInterruption: {node: spot-0, alone: true, deadline: 30s}
expect:
  - happens: {event: fault, times: 5}
knownDefects:
  - id: outage-is-no-missing-node
    check: noEarlyDelete
    observed: not cordoned
timeout: 12s
