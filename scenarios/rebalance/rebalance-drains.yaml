# Covers the handler's own test/e2e: rebalance-recommendation-drain-test, rebalance-recommendation-sqs-test.
version: 1
name: rebalance-drains
description: A rebalance recommendation taints and drains its node, if draining is on in IMDS mode and always in queue mode.
labels: [core, upstream]
handler:
  values: {enableRebalanceDraining: true, taintNode: true}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 1s}
steps:
  - rebalanceRecommendation: {node: spot-0}
expect:
  - happens: {event: tainted, node: spot-0, name: aws-node-termination-handler/rebalance-recommendation, within: 5s}
  - drained: {node: spot-0, within: 10s}
  - evictedGracefully: {workload: web}
  - happens: {event: messageDeleted, node: spot-0}
  - untouched: {node: spot-1}
timeout: 20s
