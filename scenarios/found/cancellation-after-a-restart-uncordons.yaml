version: 1
name: cancellation-after-a-restart-uncordons
description: Maintenance that is cancelled after the handler has restarted still gets its node uncordoned.
labels: [extended, faults]
handler:
  mode: imds
nodeGroups:
  - {name: pool, capacityType: on-demand}
steps:
  - scheduledMaintenance: {node: pool-0}
  - await: {cordoned: {node: pool-0, within: 6s}}
  - killHandler: {node: pool-0}
  - endMaintenance: {node: pool-0, state: canceled}
expect:
  - noticesHandled: {}
knownDefects:
  - id: cancellation-after-a-restart-uncordons
    check: noticesHandled
    observed: not uncordoned
timeout: 20s
