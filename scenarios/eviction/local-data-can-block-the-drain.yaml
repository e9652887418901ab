version: 1
name: local-data-can-block-the-drain
description: With deleteLocalData off, a pod with an emptyDir stops the drain before any eviction.
labels: [core, eviction]
handler:
  mode: queue
  values: {deleteLocalData: false}
queue: {omit: [stateChange], retention: 8s}
nodeGroups:
  - {name: spot, count: 2, joinDelay: 0s, healthCheckDelay: 0s}
workloads:
  - {name: cache, startOn: [spot-0], emptyDir: true}
steps:
  - spotInterruption: {node: spot-0, deadline: 8s, alone: true}
expect:
  - cordoned: {node: spot-0, within: 5s}
  - notEvicted: {workload: cache}
  - happens: {event: poweredOff, node: spot-0}
  - never: {event: messageDeleted}
timeout: 10s
