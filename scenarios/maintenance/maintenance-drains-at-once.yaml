# Covers the handler's own test/e2e: maintenance-event-test, scheduled-change-event-sqs-test.
version: 1
name: maintenance-drains-at-once
description: Maintenance that is days away taints and drains its node now.
labels: [core, upstream, regressions]
report: https://github.com/aws/aws-node-termination-handler/issues/361
handler:
  values: {taintNode: true}
nodeGroups:
  - {name: pool, count: 2, capacityType: on-demand}
workloads:
  - {name: web, startOn: [pool-0], shutdown: 1s}
steps:
  - scheduledMaintenance: {node: pool-0, code: instance-retirement, notBefore: 72h}
expect:
  - happens: {event: tainted, node: pool-0, name: aws-node-termination-handler/scheduled-maintenance, within: 5s}
  - drained: {node: pool-0, within: 10s}
  - evictedGracefully: {workload: web}
  - happens: {event: messageDeleted, node: pool-0}
  - untouched: {node: pool-1}
timeout: 20s
