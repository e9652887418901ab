# Covers the handler's own test/e2e: prometheus-metrics-test.
version: 1
name: metrics-count-the-drain
description: The metrics page counts one successful pre-drain and drain, and no error.
labels: [core, upstream, metrics]
handler:
  values: {enablePrometheusServer: true, taintNode: true}
queue: {omit: [stateChange]}
nodeGroups:
  - {name: spot, type: standalone}
steps:
  - spotInterruption: {node: spot-0, deadline: 8s, alone: true}
expect:
  - happens: {event: metric, name: actions_total, value: "1", attrs: {node_action: pre-drain, node_status: success}}
  - happens: {event: metric, name: actions_total, value: "1", attrs: {node_action: cordon-and-drain, node_status: success}}
  - happens: {event: metric, name: actions_node_total, value: "1", attrs: {node_action: pre-drain, node_status: success, node_name: "*", node_event_id: "*"}}
  - happens: {event: metric, name: events_error_total, value: "0"}
  - happens: {event: metric, name: actions_total, value: "0"}
  - happens: {event: metric, name: actions_node_total, value: "0"}
  - happens: {event: metric, name: nth_tagged_nodes, value: "0"}
  - happens: {event: metric, name: nth_tagged_instances, value: "0"}
  - never: {event: metric, name: actions_total, attrs: {node_status: error}}
timeout: 20s
