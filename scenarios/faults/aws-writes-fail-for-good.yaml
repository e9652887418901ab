version: 1
name: aws-writes-fail-for-good
description: Nodes are drained, and the handler lives, although it can neither complete a hook nor delete a message.
labels: [core, faults, hooks]
handler:
  mode: queue
  values: {emitKubernetesEvents: true, enablePrometheusServer: true, sqsMsgVisibilityTimeoutSec: 100}
queue: {omit: [stateChange], retention: 60s}
nodeGroups:
  - {name: pool, count: 4, joinDelay: 0s, terminateHook: {timeout: 30s}}
  - {name: growing, count: 0, joinDelay: 0s, launchHook: {timeout: 30s, defaultResult: CONTINUE}}
workloads:
  - {name: app, kind: Pod, replicas: 4, startOn: [pool]}
steps:
  - fault: {call: "sqs:DeleteMessage", effect: denied}
  - fault: {call: "autoscaling:CompleteLifecycleAction", effect: denied}
  - scaleIn: {node: pool-0}
  - rebalanceRecommendation: {node: pool-1}
  - scheduledMaintenance: {node: pool-2}
  - spotInterruption: {node: pool-3, alone: true, deadline: 20s}
  - scaleOut: {group: growing}
expect:
  - drained: {nodes: [pool-0, pool-1, pool-2, pool-3], within: 15s}
  - happens: {event: kubernetesEvent, nodes: [pool-0, pool-1, pool-2, pool-3], name: PostDrainError, value: Warning}
  - happens: {event: metric, name: actions_total, valueAtLeast: 4, attrs: {node_action: post-drain, node_status: error}}
  - never: {event: kubernetesEvent, name: PostDrain}
  - never: {event: call, name: "sqs:DeleteMessage", nodes: [pool-0, growing-0]}
timeout: 20s
