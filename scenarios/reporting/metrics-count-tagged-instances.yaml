# Covers the handler's own test/e2e: prometheus-metrics-sqs-test.
version: 1
name: metrics-count-tagged-instances
description: In queue mode, the gauges count the tagged instances and those of them that are nodes.
labels: [upstream, metrics]
handler:
  mode: queue
  values: {enablePrometheusServer: true}
nodeGroups:
  - {name: pool, count: 2, type: standalone}
  - {name: theirs, joins: otherCluster}
workloads:
  - {name: web, startOn: [pool-0]}
steps:
  - stateChange: {node: pool-0, state: stopping, takes: 60s}
expect:
  - drained: {node: pool-0, within: 10s}
  - happens: {event: messageDeleted, node: pool-0}
  - happens: {event: metric, name: actions_total, valueAtLeast: 1, attrs: {node_action: post-drain}}
  - happens: {event: metric, name: nth_tagged_instances, value: "3"}
  - happens: {event: metric, name: nth_tagged_nodes, value: "2"}
timeout: 40s
