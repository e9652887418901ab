version: 1
name: handler-drains-its-own-node
description: A handler on the interrupted node evicts the other pods, skips itself and finishes.
labels: [core, regressions, eviction]
report: https://github.com/aws/aws-node-termination-handler/issues/583
handler:
  mode: queue
  startOn: [spot-0]
  values:
    tolerations: [{operator: Exists}]
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - drained: {node: spot-0, within: 10s}
  - notEvicted: {workload: handler}
  - happens: {event: messageDeleted, node: spot-0}
timeout: 20s
