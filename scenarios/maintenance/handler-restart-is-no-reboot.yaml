version: 1
name: handler-restart-is-no-reboot
description: A handler that restarts while the machine stays up leaves the node cordoned.
labels: [core]
handler:
  mode: imds
nodeGroups:
  - {name: pool, capacityType: on-demand}
steps:
  - scheduledMaintenance: {node: pool-0, code: instance-reboot}
  - await: {cordoned: {node: pool-0, within: 6s}}
  - killHandler: {}
  - await: {happens: {event: poll, since: {event: handlerStarted, last: true}}}
  - await: {happens: {event: handlerStarted, times: 2}}
expect:
  - never: {event: uncordoned}
timeout: 30s
