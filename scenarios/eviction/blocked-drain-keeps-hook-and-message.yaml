version: 1
name: blocked-drain-keeps-hook-and-message
description: When a budget allows nothing, the drain times out, the other pods still leave, and the hook and the message stay.
labels: [core, budgets, hooks]
handler:
  mode: queue
  values: {nodeTerminationGracePeriod: 3, enableOutOfServiceTaint: true, emitKubernetesEvents: true, deleteSqsMsgIfNodeNotFound: true}
queue: {omit: [stateChange], retention: 9s}
nodeGroups:
  - {name: pool, count: 2, terminateHook: {timeout: 9s}}
workloads:
  - {name: pinned, startOn: [pool-0], pdb: {minAvailable: 1}}
  - {name: web, startOn: [pool-0]}
steps:
  - scaleIn: {node: pool-0}
  - await: {happens: {event: kubernetesEvent, name: CordonAndDrainError, within: 15s}}
expect:
  - notEvicted: {workload: pinned}
  - happens: {event: poweredOff, node: pool-0}
  - evictedGracefully: {workload: web}
  - never: {event: hookCompleted}
  - never: {event: messageDeleted}
  - never: {event: tainted}
timeout: 10s
