version: 1
name: refresh-drains-before-the-new-node
description: By default an instance refresh has the handler drain a node before its successor is up, so a lone pod has nowhere to go for a minute.
labels: [churn, groups]
report: https://github.com/aws/aws-node-termination-handler/issues/465
handler:
  mode: queue
nodeGroups:
  - {name: pool, capacityType: on-demand, terminateHook: {}}
workloads:
  - {name: prometheus}
steps:
  - updateGroup: {group: pool, warmup: 30s}
expect:
  - order: [{event: podGone, workload: prometheus}, {event: nodeReady, node: pool-1}, {event: podReady, workload: prometheus, node: pool-1}]
  - evictedGracefully: {workload: prometheus}
  - happens: {event: groupUpdate, value: Successful}
