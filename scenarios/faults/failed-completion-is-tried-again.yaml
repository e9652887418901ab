version: 1
name: failed-completion-is-tried-again
description: A hook whose completion fails past the SDK's retries is completed when its message comes back.
labels: [extended, faults, hooks]
handler:
  mode: queue
  values: {sqsMsgVisibilityTimeoutSec: 3}
nodeGroups:
  - {name: pool, terminateHook: {}}
steps:
  - fault: {call: "autoscaling:CompleteLifecycleAction", effect: serverError, times: 4}
  - scaleIn: {node: pool-0}
  - await: {happens: {event: fault, times: 4}}
expect:
  - happens: {event: hookCompleted, node: pool-0}
    id: completed
knownDefects:
  - id: failed-completion-is-tried-again
    check: completed
    observed: never happened
timeout: 12s
