version: 1
name: volume-keeps-its-pod-in-a-full-zone
description: A pod cannot leave the zone of its volume, so it waits for a new node there while another zone has room.
labels: [applications, volumes]
handler: {mode: imds}
nodeGroups:
  - {name: spot, zones: [us-east-1a]}
  - {name: far, zones: [us-east-1b], capacityType: on-demand}
workloads:
  - {name: db, kind: StatefulSet, startOn: [spot], volume: true}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - never: {event: podPlaced, workload: db, node: far-0}
  - happens: {event: podReady, workload: db, node: spot-1}
