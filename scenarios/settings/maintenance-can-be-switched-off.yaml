version: 1
name: maintenance-can-be-switched-off
description: With scheduled event draining off, maintenance is ignored and spot notices still count.
labels: [core, targeting]
handler:
  mode: imds
  values: {enableScheduledEventDraining: false}
nodeGroups:
  - {name: spot, count: 2}
steps:
  - scheduledMaintenance: {node: spot-0}
  - spotInterruption: {node: spot-1, alone: true}
expect:
  - untouched: {node: spot-0}
  - cordoned: {node: spot-1, within: 5s}
timeout: 20s
