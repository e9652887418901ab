version: 1
name: tag-check-can-be-switched-off
description: With checkTagBeforeDraining off, an untagged instance is drained.
labels: [core, targeting]
handler:
  mode: queue
  values: {checkTagBeforeDraining: false}
nodeGroups:
  - {name: spot, count: 2, managedTag: false}
steps:
  - spotInterruption: {node: spot-1, alone: true}
expect:
  - cordoned: {node: spot-1, within: 5s}
  - untouched: {node: spot-0}
timeout: 20s
