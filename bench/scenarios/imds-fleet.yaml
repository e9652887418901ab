version: 1
name: imds-fleet
description: With a handler on each of 200 nodes, a spot notice drains its node and no other.
handler: {mode: imds}
nodeGroups:
  - {name: spot, count: 200}
workloads:
  - {name: web, replicas: 1000, shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - cordoned: {node: spot-0, within: 10s}
  - drained: {node: spot-0, within: 120s}
  - evictedGracefully: {workload: web, node: spot-0}
