version: 1
name: out-of-service-taint-frees-the-volume
description: The out-of-service taint has Kubernetes detach the volume without that wait.
labels: [applications, volumes]
report: https://github.com/aws/aws-node-termination-handler/issues/1124
handler:
  mode: queue
  # The handler taints a node only after a drain has ended, which on a dead node takes a grace period of 0.
  values: {podTerminationGracePeriod: 0, enableOutOfServiceTaint: true}
nodeGroups:
  - {name: old, type: standalone, zones: [us-east-1a], gracefulShutdown: false}
  - {name: new, zones: [us-east-1a]}
workloads:
  - {name: db, kind: StatefulSet, startOn: [old], volume: true, shutdown: never}
steps:
  - stateChange: {node: old-0, state: shutting-down, takes: 1s}
expect:
  - happens: {event: tainted, node: old-0, name: node.kubernetes.io/out-of-service}
  - available: {workload: db, atLeast: 1, downAtMost: 30s}
