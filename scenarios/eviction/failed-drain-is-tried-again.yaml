version: 1
name: failed-drain-is-tried-again
description: A drain that a budget made fail is tried again, and succeeds once the budget has room.
labels: [extended, budgets]
handler:
  values: {nodeTerminationGracePeriod: 4, sqsMsgVisibilityTimeoutSec: 3, emitKubernetesEvents: true}
nodeGroups:
  - {name: pool, count: 2}
workloads:
  - {name: web, startOn: [pool-0], pdb: {minAvailable: 1}}
steps:
  - scheduledMaintenance: {node: pool-0, code: system-maintenance}
  - await: {happens: {event: kubernetesEvent, name: CordonAndDrainError}}
  - scale: {workload: web, replicas: 2}
expect:
  - evictedGracefully: {workload: web}
  - drained: {node: pool-0, within: 30s}
  - happens: {event: messageDeleted, node: pool-0}
timeout: 25s
