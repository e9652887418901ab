version: 1
name: capacity-rebalance-hooks-a-spot-notice
description: With capacity rebalance, the lifecycle rule alone is enough, because a spot notice has the group send its hook in time.
labels: [churn, groups, hooks]
handler:
  mode: queue
queue:
  omit: [spotInterruption, rebalanceRecommendation, stateChange]
nodeGroups:
  - {name: spot, capacityRebalance: true, terminateHook: {}}
workloads:
  - {name: web, replicas: 2, shutdown: 1s, pdb: {maxUnavailable: 1}}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - happens: {event: hookCompleted, node: spot-0}
  - evictedGracefully: {workload: web}
  - available: {workload: web, atLeast: 1}
