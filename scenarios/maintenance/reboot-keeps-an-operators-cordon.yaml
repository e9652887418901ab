version: 1
name: reboot-keeps-an-operators-cordon
description: A node that an operator had cordoned before the maintenance stays cordoned after the reboot.
labels: [core]
handler:
  mode: imds
nodeGroups:
  - {name: pool, capacityType: on-demand}
workloads:
  - {name: web}
steps:
  - cordon: {node: pool-0}
  - scheduledMaintenance: {node: pool-0, code: system-reboot}
  - await: {drained: {node: pool-0, within: 10s}}
  - reboot: {node: pool-0}
  - await: {happens: {event: handlerStarted, times: 2}}
expect:
  - never: {event: uncordoned}
timeout: 30s
