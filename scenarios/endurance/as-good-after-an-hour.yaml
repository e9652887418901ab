version: 1
name: as-good-after-an-hour
description: One handler with two workers lives through many failed drains, heartbeats and counts of its nodes, and then drains as fast as at its start.
labels: [core, long, hooks, metrics]
handler:
  mode: queue
  values:
    workers: 2
    nodeTerminationGracePeriod: 600
    heartbeatInterval: 30
    heartbeatUntil: 400
    enablePrometheusServer: true
    sqsMsgVisibilityTimeoutSec: 100
queue: {omit: [stateChange], retention: 1h}
nodeGroups:
  - {name: pool, terminateHook: {timeout: 90s}}
  - {name: spot, count: 2, type: standalone}
  - {name: elsewhere, type: standalone, joins: otherCluster}
workloads:
  - {name: db, kind: Pod, startOn: [pool-0], gracePeriod: 400s, shutdown: 315s}
  - {name: app, kind: Pod, replicas: 2, startOn: [spot]}
steps:
  - fault: {call: "autoscaling:RecordLifecycleActionHeartbeat", effect: denied, times: 1}
  - scaleIn: {node: pool-0}
  - await: {happens: {event: hookCompleted, node: pool-0, value: CONTINUE}}
  - fault: {call: "kubernetes:patchNode", effect: denied, node: spot-0, times: 8}
  - rebalanceRecommendation: {node: spot-0}
  - await: {happens: {event: messageDeleted, node: spot-0}}
  - fault: {call: "ec2:DescribeInstances", effect: denied, times: 2}
  - wait: 11m
  - spotInterruption: {node: spot-1, alone: true}
expect:
  - happens: {event: heartbeat, node: pool-0, times: 9}
  - never: {event: call, name: "autoscaling:RecordLifecycleActionHeartbeat", since: {event: hookCompleted}}
  - happens: {event: fault, name: "kubernetes:patchNode", times: 8}
  - drained: {node: spot-1, within: 5s}
  - evictedGracefully: {workload: db}
  - evictedGracefully: {workload: app}
  - order:
      - {event: metric, name: nth_tagged_nodes, value: "3"}
      - {event: metric, name: nth_tagged_nodes, value: "2"}
  - happens: {event: metric, name: nth_tagged_instances, value: "4"}
  - happens: {event: call, name: "ec2:DescribeInstances", contains: tag-key, atLeast: 50}
  - happens: {event: handlerStarted, times: 1}
  - never: {event: metric, name: nth_tagged_nodes, valueAtLeast: 4}
  - never: {event: metric, name: nth_tagged_instances, valueAtLeast: 5}
timeout: 15m
