version: 1
name: both-signals-drain-in-time
description: A spot notice comes with its rebalance recommendation, as on AWS, and the node is drained and both messages deleted.
labels: [core, latency]
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, replicas: 2, startOn: [spot-0], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - drained: {node: spot-0, within: 10s}
  - evictedGracefully: {workload: web}
  - happens: {event: messageDeleted, name: spotInterruption}
  - happens: {event: messageDeleted, name: rebalanceRecommendation}
  - untouched: {node: spot-1}
