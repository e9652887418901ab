version: 1
name: events-name-a-state-change
description: A state change gives an event with its own reason, not UnknownInterruption.
labels: [regressions, events]
report: https://github.com/aws/aws-node-termination-handler/issues/1024
handler:
  mode: queue
  values: {emitKubernetesEvents: true, logFormatVersion: 2}
nodeGroups:
  - {name: pool, type: standalone}
steps:
  - stateChange: {node: pool-0, state: stopping}
expect:
  - happens: {event: kubernetesEvent, node: pool-0, name: StateChange, within: 8s}
  - never: {event: kubernetesEvent, name: UnknownInterruption}
timeout: 20s
