version: 1
name: finished-reboot-is-not-drained-again
description: After a reboot, the event that called for it causes no second drain, although IMDS still lists it as active.
labels: [core]
handler:
  mode: imds
nodeGroups:
  - {name: pool, capacityType: on-demand}
steps:
  - scheduledMaintenance: {node: pool-0, code: instance-retirement}
  - await: {cordoned: {node: pool-0, within: 6s}}
  - reboot: {node: pool-0}
expect:
  - happens: {event: uncordoned, node: pool-0}
  - never: {event: cordoned, since: {event: uncordoned}}
timeout: 30s
