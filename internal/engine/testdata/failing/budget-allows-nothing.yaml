version: 1
name: budget-allows-nothing
description: The budget refuses every eviction until the instance dies.
handler: {mode: queue}
nodeGroups: [{name: spot, count: 2, type: standalone}]
queue: {omit: [stateChange]}
workloads: [{name: web, startOn: [spot-0], pdb: {maxUnavailable: 0}}]
steps:
  - spotInterruption: {node: spot-0, deadline: 10s}
expect:
  - drained: {node: spot-0}
  - evictedGracefully: {workload: web}
  - available: {workload: web, atLeast: 1}
