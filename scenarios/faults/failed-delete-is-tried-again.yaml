version: 1
name: failed-delete-is-tried-again
description: A message whose deletion fails past the SDK's retries is deleted when it comes back.
labels: [extended, faults, messages]
handler:
  mode: queue
  values: {sqsMsgVisibilityTimeoutSec: 3}
queue: {omit: [stateChange], retention: 15s}
nodeGroups:
  - {name: spot, joinDelay: 0s, healthCheckDelay: 0s}
steps:
  - fault: {call: "sqs:DeleteMessage", effect: serverError, times: 4}
  - spotInterruption: {node: spot-0, deadline: 15s, alone: true}
  - await: {happens: {event: fault, times: 4}}
expect:
  - happens: {event: messageDeleted, node: spot-0}
    id: deleted
knownDefects:
  - id: failed-delete-is-tried-again
    check: deleted
    observed: never happened
timeout: 12s
