version: 1
name: heartbeats-end-with-a-failed-drain
description: When a budget makes every drain time out, no attempt leaves its heartbeats running.
labels: [core, regressions, hooks, budgets]
report: https://github.com/aws/aws-node-termination-handler/issues/1172
handler:
  mode: queue
  values: {heartbeatInterval: 30, heartbeatUntil: 120, nodeTerminationGracePeriod: 3, sqsMsgVisibilityTimeoutSec: 10}
queue: {omit: [stateChange], retention: 38s}
nodeGroups:
  - {name: pool, terminateHook: {timeout: 38s}}
workloads:
  - {name: pinned, startOn: [pool-0], pdb: {minAvailable: 1}}
steps:
  - scaleIn: {node: pool-0}
  - await: {happens: {event: evictionRefused, within: 10s}}
  - wait: 33s
expect:
  - happens: {event: messageReceived, node: pool-0, atLeast: 2}
  - never: {event: heartbeat}
timeout: 1s
