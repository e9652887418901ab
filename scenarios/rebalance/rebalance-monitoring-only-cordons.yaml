# Covers the handler's own test/e2e: rebalance-recommendation-test.
version: 1
name: rebalance-monitoring-only-cordons
description: With rebalance monitoring alone, the recommendation cordons, and pods leave only on the spot notice.
labels: [core, upstream, order]
handler:
  mode: imds
  values: {enableRebalanceMonitoring: true, taintNode: true}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 1s}
steps:
  - rebalanceRecommendation: {node: spot-0}
  - await: {cordoned: {node: spot-0, within: 5s}}
  - wait: 3s
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - happens: {event: tainted, node: spot-0, name: aws-node-termination-handler/rebalance-recommendation}
  - never: {event: evicted, until: {event: notice, name: spotInterruption}}
  - drained: {node: spot-0, within: 10s}
  - evictedGracefully: {workload: web}
timeout: 20s
