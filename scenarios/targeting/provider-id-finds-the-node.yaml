version: 1
name: provider-id-finds-the-node
description: With useProviderId, nodes that are not named after their private DNS name are both tainted and drained.
labels: [core, regressions, targeting]
report: https://github.com/aws/aws-node-termination-handler/pull/1203
handler:
  mode: queue
  values: {useProviderId: true, taintNode: true}
nodeGroups:
  - {name: byid, count: 2, nodeNames: instanceId}
  - {name: custom, nodeNames: custom}
workloads:
  - {name: web, startOn: [byid-1]}
steps:
  - spotInterruption: {node: byid-1, alone: true}
  - rebalanceRecommendation: {node: custom-0}
expect:
  - drained: {nodes: [byid-1, custom-0], within: 12s}
  - happens: {event: tainted, nodes: [byid-1, custom-0]}
  - untouched: {node: byid-0}
timeout: 20s
