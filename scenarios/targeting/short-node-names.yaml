version: 1
name: short-node-names
description: A node that is named by the first part of its private DNS name is found.
labels: [core, targeting]
handler:
  mode: queue
nodeGroups:
  - {name: spot, count: 3, nodeNames: short}
workloads:
  - {name: web, startOn: [spot-1]}
steps:
  - spotInterruption: {node: spot-1, alone: true}
expect:
  - drained: {node: spot-1, within: 10s}
  - untouched: {nodes: [spot-0, spot-2]}
timeout: 20s
