version: 1
name: rollout-waits-for-the-drain
description: A handler that is told to stop in mid-drain first finishes the drain and completes the hook.
labels: [extended, hooks]
handler:
  mode: queue
  values: {sqsMsgVisibilityTimeoutSec: 100}
queue: {omit: [stateChange]}
nodeGroups:
  - {name: pool, count: 2, terminateHook: {}}
workloads:
  - {name: web, startOn: [pool-0], shutdown: 5s}
steps:
  - scaleIn: {node: pool-0}
  - await: {happens: {event: evicted}}
  - killHandler: {graceful: true}
expect:
  - order: [{event: podDeleted, workload: handler}, {event: hookCompleted}, {event: handlerExited}]
timeout: 20s
