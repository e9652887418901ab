version: 1
name: volume-follows-a-drained-pod
description: A pod that stops in time unmounts, and is back on another node of its zone within seconds.
labels: [applications, volumes]
nodeGroups:
  - {name: spot, zones: [us-east-1a]}
  - {name: near, zones: [us-east-1a], capacityType: on-demand}
  - {name: far, zones: [us-east-1b], capacityType: on-demand}
workloads:
  - {name: db, kind: StatefulSet, startOn: [spot], volume: true, shutdown: 5s}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - evictedGracefully: {workload: db}
  - order: [{event: volumeDetached, node: spot-0}, {event: volumeAttached, node: near-0}]
  - available: {workload: db, atLeast: 1, downAtMost: 30s}
