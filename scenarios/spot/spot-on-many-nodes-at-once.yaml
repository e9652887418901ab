version: 1
name: spot-on-many-nodes-at-once
description: Three nodes that get notices together are drained side by side, and the fourth is left alone.
labels: [extended, concurrency, targeting]
nodeGroups:
  - {name: spot, count: 3}
  - {name: steady, capacityType: on-demand}
workloads:
  - {name: web, replicas: 3, startOn: [spot], shutdown: 8s}
steps:
  - spotInterruption: {group: spot, as: reclaimed, alone: true}
expect:
  - cordoned: {node: reclaimed, within: 7s}
  - drained: {node: reclaimed, within: 30s}
  - happens: {event: messageDeleted, node: reclaimed, name: spotInterruption}
  - untouched: {group: steady}
timeout: 35s
