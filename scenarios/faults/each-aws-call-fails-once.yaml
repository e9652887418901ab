version: 1
name: each-aws-call-fails-once
description: Each call to AWS fails once, and the hooks are still completed after the drain.
labels: [core, faults, hooks]
handler:
  mode: queue
  values: {heartbeatInterval: 30, heartbeatUntil: 100, sqsMsgVisibilityTimeoutSec: 5, useProviderId: true, taintNode: true, enablePrometheusServer: true}
queue: {omit: [stateChange]}
nodeGroups:
  - {name: pool, count: 3, nodeNames: instanceId, joinDelay: 0s, terminateHook: {}, launchHook: {}}
workloads:
  - {name: app, kind: Pod, replicas: 3, startOn: [pool], shutdown: 1s}
steps:
  - fault: {call: "sqs:ReceiveMessage", effect: denied, times: 1}
  - fault: {call: "sqs:DeleteMessage", effect: serverError, times: 1}
  - fault: {call: "ec2:DescribeInstances", effect: denied, times: 1}
  - fault: {call: "autoscaling:DescribeLifecycleHooks", effect: denied, times: 1}
  - fault: {call: "autoscaling:CompleteLifecycleAction", effect: throttle, times: 1}
  - scaleIn: {node: pool-0}
  - rebalanceRecommendation: {node: pool-1}
  - scheduledMaintenance: {node: pool-2}
  - scaleOut: {group: pool}
expect:
  - drained: {nodes: [pool-0, pool-1, pool-2], within: 20s}
  - happens: {event: hookCompleted, nodes: [pool-0, pool-3], value: CONTINUE, times: 1}
  - noticesHandled: {}
  - happens: {event: tainted, nodes: [pool-0, pool-1, pool-2], times: 1}
  - happens: {event: metric, name: events_error_total, valueAtLeast: 1}
timeout: 25s
