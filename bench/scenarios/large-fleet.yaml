version: 1
name: large-fleet
description: Among 1,000 nodes and 10,000 pods, a spot notice drains its node and no other.
handler: {mode: queue}
nodeGroups:
  - {name: spot, count: 1000}
workloads:
  - {name: web, replicas: 10000, shutdown: 1s, pdb: {maxUnavailable: 10%}}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - cordoned: {node: spot-0, within: 10s}
  - drained: {node: spot-0, within: 120s}
  - evictedGracefully: {workload: web, node: spot-0}
