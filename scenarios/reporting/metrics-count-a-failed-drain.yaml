version: 1
name: metrics-count-a-failed-drain
description: A drain that fails is counted as an error, not as a success.
labels: [core, metrics]
handler:
  mode: queue
  values: {enablePrometheusServer: true, ignoreDaemonSets: false}
queue: {omit: [stateChange], retention: 8s}
nodeGroups:
  - {name: spot, joinDelay: 0s, healthCheckDelay: 0s}
workloads:
  - {name: agent, kind: DaemonSet}
steps:
  - spotInterruption: {node: spot-0, deadline: 8s, alone: true}
  - await: {happens: {event: metric, name: actions_total, attrs: {node_action: cordon-and-drain}, within: 10s}}
expect:
  - happens: {event: metric, name: actions_total, attrs: {node_action: cordon-and-drain, node_status: error}}
  - never: {event: metric, name: actions_total, attrs: {node_action: cordon-and-drain, node_status: success}}
timeout: 1s
