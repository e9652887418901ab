version: 1
name: launch-hook-outlasts-a-slow-join
description: With a long enough visibility timeout, a node that takes a minute to join is welcomed before its message is dead-lettered.
labels: [regressions, hooks]
report: https://github.com/aws/aws-node-termination-handler/issues/1205
handler:
  mode: queue
  values: {sqsMsgVisibilityTimeoutSec: 40}
queue: {maxReceives: 3}
nodeGroups:
  - {name: pool, joinDelay: 60s, launchHook: {}}
steps:
  - scaleOut: {group: pool}
expect:
  - happens: {event: hookCompleted, node: pool-1, value: CONTINUE}
  - never: {event: messageDeadLettered}
timeout: 100s
