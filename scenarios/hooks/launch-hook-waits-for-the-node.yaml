# Covers the handler's own test/e2e: asg-launch-lifecycle-sqs-test.
version: 1
name: launch-hook-waits-for-the-node
description: The launch hook of a spot node's replacement is completed once that node is Ready, and the node is not drained.
labels: [core, upstream, hooks]
handler:
  mode: queue
  values: {sqsMsgVisibilityTimeoutSec: 2}
nodeGroups:
  - {name: spot, joinDelay: 4s, healthCheckDelay: 0s, launchHook: {via: sns}}
steps:
  - spotInterruption: {node: spot-0, deadline: 4s, alone: true}
expect:
  - order: [{event: messageReceived, name: launch}, {event: nodeReady, node: spot-1}, {event: hookCompleted, node: spot-1, value: CONTINUE}]
  - happens: {event: messageDeleted, name: launch}
  - untouched: {node: spot-1}
timeout: 35s
