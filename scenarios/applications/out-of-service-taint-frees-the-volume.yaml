version: 1
name: out-of-service-taint-frees-the-volume
description: The out-of-service taint has Kubernetes detach the volume without that wait.
labels: [applications, volumes]
report: https://github.com/aws/aws-node-termination-handler/issues/1124
handler:
  mode: imds
  values: {enableOutOfServiceTaint: true, nodeTerminationGracePeriod: 60}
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
  - happens: {event: tainted, node: spot-0, name: node.kubernetes.io/out-of-service}
  - happens: {event: volumeAttached, node: steady-0}
  - available: {workload: db, atLeast: 1, downAtMost: 5m}
