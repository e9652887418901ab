version: 1
name: cancellation-leaves-a-doomed-node-closed
description: Cancelled maintenance does not uncordon a node that also has a spot notice.
labels: [core, targeting]
handler:
  mode: imds
nodeGroups:
  - {name: spot}
steps:
  - scheduledMaintenance: {node: spot-0}
  - spotInterruption: {node: spot-0, alone: true}
  - await: {cordoned: {node: spot-0, within: 6s}}
  - endMaintenance: {node: spot-0, state: canceled}
expect:
  - never: {event: uncordoned}
timeout: 20s
