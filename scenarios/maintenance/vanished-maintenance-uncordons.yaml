version: 1
name: vanished-maintenance-uncordons
description: Cancelled maintenance moves from the scheduled list to the history, as EC2's guide says, and the node is uncordoned.
labels: [extended, maintenance]
handler:
  mode: imds
nodeGroups:
  - {name: pool, capacityType: on-demand}
steps:
  - scheduledMaintenance: {node: pool-0, code: instance-stop}
  - await: {cordoned: {node: pool-0, within: 5s}}
  - endMaintenance: {node: pool-0}
expect:
  - happens: {event: uncordoned, node: pool-0, since: {event: noticeWithdrawn}, within: 10s}
knownDefects:
  - id: vanished-maintenance-uncordons
    check: happens
    observed: never happened
