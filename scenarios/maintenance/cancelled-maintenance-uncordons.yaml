# Covers the handler's own test/e2e: maintenance-event-cancellation-test.
version: 1
name: cancelled-maintenance-uncordons
description: When maintenance is cancelled or completed, the node is uncordoned and cleaned, and its pod comes back.
labels: [core, upstream]
handler:
  mode: imds
  values: {taintNode: true}
nodeGroups:
  - {name: pool, count: 2, capacityType: on-demand}
workloads:
  - {name: web, startOn: [pool-0]}
steps:
  - scheduledMaintenance: {group: pool, as: both}
  - await: {drained: {node: both, within: 10s}}
  - endMaintenance: {node: pool-0, state: canceled}
  - endMaintenance: {node: pool-1, state: completed}
expect:
  - happens: {event: uncordoned, node: both, since: {event: noticeWithdrawn}, within: 6s}
  - happens: {event: untainted, node: both, name: aws-node-termination-handler/scheduled-maintenance}
  - happens: {event: unlabelled, node: both, name: aws-node-termination-handler/event-id}
  - happens: {event: podReady, workload: web, since: {event: uncordoned}}
timeout: 20s
