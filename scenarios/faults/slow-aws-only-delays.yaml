version: 1
name: slow-aws-only-delays
description: AWS calls that take two seconds each delay the drain and lose nothing.
labels: [extended, faults]
handler:
  mode: queue
nodeGroups:
  - {name: pool, terminateHook: {}}
queue: {omit: [stateChange]}
steps:
  - fault: {call: ec2, effect: delay, delay: 2s}
  - fault: {call: autoscaling, effect: delay, delay: 2s}
  - scaleIn: {node: pool-0}
expect:
  - happens: {event: hookCompleted, node: pool-0, within: 12s}
  - happens: {event: messageDeleted, node: pool-0}
timeout: 20s
