version: 1
name: api-server-outage-loses-no-message
description: With deleteSqsMsgIfNodeNotFound, an API server outage is not mistaken for a missing node.
labels: [extended, faults, messages]
handler:
  mode: queue
  values: {deleteSqsMsgIfNodeNotFound: true, sqsMsgVisibilityTimeoutSec: 4}
nodeGroups:
  - {name: spot}
steps:
  - fault: {call: kubernetes, effect: serverError, for: 6s}
  - spotInterruption: {node: spot-0}
  - await: {happens: {event: fault}}
knownDefects:
  - check: noEarlyDelete
    observed: not cordoned
    why: Any error in reading the node counts as "not found", so the message is deleted and the node never drained.
timeout: 15s
