version: 1
name: cordoned-node-is-still-drained
description: A node that an operator has already cordoned is drained all the same.
labels: [core, eviction]
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 1s}
steps:
  - cordon: {node: spot-0}
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - drained: {node: spot-0, within: 10s}
  - evictedGracefully: {workload: web}
timeout: 20s
