version: 1
name: failed-provider-id-lookup-is-tried-again
description: With useProviderId, a notice whose node lookup fails once is acted on when its message comes back.
labels: [core, faults, targeting]
handler:
  mode: queue
  values: {useProviderId: true, sqsMsgVisibilityTimeoutSec: 2}
nodeGroups:
  - {name: spot}
steps:
  - fault: {call: "kubernetes:listNodes", effect: serverError, times: 1}
  - spotInterruption: {node: spot-0, alone: true, deadline: 30s}
expect:
  - noticesHandled: {}
knownDefects:
  - id: failed-provider-id-lookup-is-tried-again
    check: noticesHandled
    observed: spot-0 was not cordoned
timeout: 10s
