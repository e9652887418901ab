version: 1
name: hook-after-a-spot-notice-is-completed
description: With one worker, a terminate hook that arrives while a spot drain of the same node is under way is still completed.
labels: [extended, hooks, concurrency]
handler:
  mode: queue
  values: {workers: 1, sqsMsgVisibilityTimeoutSec: 5}
nodeGroups:
  - {name: spot, count: 2, terminateHook: {}}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 6s}
steps:
  - spotInterruption: {node: spot-0, alone: true}
  - await: {cordoned: {node: spot-0, within: 6s}}
  - scaleIn: {node: spot-0}
expect:
  - drained: {node: spot-0, within: 15s}
  - happens: {event: hookCompleted, node: spot-0}
knownDefects:
  - id: hook-after-a-spot-notice-is-completed
    check: happens
    observed: never happened
timeout: 22s
