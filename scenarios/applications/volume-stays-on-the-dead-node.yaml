version: 1
name: volume-stays-on-the-dead-node
description: A pod that is still stopping when its machine ends never unmounts, and its volume is held for six minutes.
labels: [applications, volumes]
report: https://github.com/aws/aws-node-termination-handler/issues/1124
handler:
  mode: imds
nodeGroups:
  - {name: spot, zones: [us-east-1a], gracefulShutdown: false}
  - {name: steady, zones: [us-east-1a], capacityType: on-demand}
workloads:
  - name: db
    kind: StatefulSet
    startOn: [spot]
    volume: true
    gracePeriod: 300s
    shutdown: never
steps:
  - spotInterruption: {node: spot-0}
expect:
  - happens: {event: volumeAttached, node: steady-0}
  - never: {event: volumeDetached, until: {event: podPlaced, workload: db, node: steady-0}}
  - available: {workload: db, atLeast: 1, downAtMost: 11m}
