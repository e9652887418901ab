version: 1
name: events-name-a-launch
description: A launch hook gives an event with its own reason, not UnknownInterruption.
labels: [regressions, events]
report: https://github.com/aws/aws-node-termination-handler/issues/1024
handler:
  mode: queue
  values: {emitKubernetesEvents: true, logFormatVersion: 2, sqsMsgVisibilityTimeoutSec: 2}
queue: {delay: 5s}
nodeGroups:
  - {name: pool, launchHook: {}, joinDelay: 0s}
steps:
  - scaleOut: {group: pool}
  - await: {happens: {event: hookCompleted, name: launch}}
expect:
  - never: {event: kubernetesEvent, name: UnknownInterruption}
knownDefects:
  - id: events-name-a-launch
    check: never
    observed: UnknownInterruption happened
timeout: 30s
