# Covers the handler's own test/e2e: maintenance-event-dry-run-test, rebalance-recommendation-dry-run-test, spot-interruption-dry-run-test.
version: 1
name: dry-run-touches-nothing
description: With dryRun, a spot notice, a rebalance recommendation and maintenance are each logged, and nothing changes.
labels: [core, upstream]
handler:
  values: {dryRun: true, taintNode: true, enableRebalanceDraining: true, excludeFromLoadBalancers: true}
nodeGroups:
  - {name: spot, count: 3, joinDelay: 0s, healthCheckDelay: 0s}
workloads:
  - {name: web, replicas: 3, startOn: [spot]}
steps:
  - spotInterruption: {node: spot-0, deadline: 8s, alone: true}
  - rebalanceRecommendation: {node: spot-1}
  - scheduledMaintenance: {node: spot-2}
expect:
  - happens: {event: log, contains: would have been cordoned and drained, atLeast: 3, within: 7s}
  - untouched: {group: spot}
  - notEvicted: {workload: web}
  - happens: {event: poweredOff, node: spot-0}
timeout: 20s
