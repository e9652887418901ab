version: 1
name: one-health-event-drains-every-instance
description: A Health event that names three instances drains all three before its message is deleted.
labels: [core, messages]
handler:
  mode: queue
nodeGroups:
  - {name: pool, count: 3, capacityType: on-demand}
steps:
  - scheduledMaintenance: {group: pool, oneEvent: true}
expect:
  - cordoned: {group: pool, within: 8s}
knownDefects:
  - {id: one-health-event-drains-every-instance, check: cordoned, observed: still schedulable}
  - {id: one-health-event-drains-every-instance, check: noEarlyDelete, observed: not cordoned}
timeout: 20s
