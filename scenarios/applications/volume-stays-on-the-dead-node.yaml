version: 1
name: volume-stays-on-the-dead-node
description: A machine that dies never unmounts, so Kubernetes holds its volume for six minutes while the new pod waits.
labels: [applications, volumes]
report: https://github.com/aws/aws-node-termination-handler/issues/1124
handler:
  mode: queue
  # The handler taints a node only after a drain has ended, which on a dead node takes a grace period of 0.
  values: {podTerminationGracePeriod: 0}
nodeGroups:
  - {name: old, type: standalone, zones: [us-east-1a], gracefulShutdown: false}
  - {name: new, zones: [us-east-1a]}
workloads:
  - {name: db, kind: StatefulSet, startOn: [old], volume: true, shutdown: never}
steps:
  - stateChange: {node: old-0, state: shutting-down, takes: 1s}
  - await: {happens: {event: podPlaced, workload: db, node: new-0}}
  - wait: 355s
expect:
  - never: {event: volumeDetached, until: {event: stepsDone}}
  - available: {workload: db, atLeast: 1, downAtMost: 7m}
