# Covers the handler's own test/e2e: maintenance-event-reboot-test.
version: 1
name: reboot-uncordons
description: After the scheduled reboot, the node is uncordoned and cleaned, and its pod comes back.
labels: [core, upstream]
handler:
  mode: imds
  values: {taintNode: true}
nodeGroups:
  - {name: pool, capacityType: on-demand}
workloads:
  - {name: web}
steps:
  - scheduledMaintenance: {node: pool-0, code: system-reboot}
  - await: {drained: {node: pool-0, within: 10s}}
  - reboot: {node: pool-0}
expect:
  - order: [{event: tainted}, {event: poweredOff}, {event: uncordoned}, {event: untainted}]
  - happens: {event: unlabelled, node: pool-0, name: aws-node-termination-handler/action}
  - happens: {event: podReady, workload: web, since: {event: uncordoned}}
  - happens: {event: cordoned, times: 1}
timeout: 30s
