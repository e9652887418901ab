version: 1
name: spot-one-after-another
description: A single worker that has finished one node is free for the next.
labels: [extended, concurrency]
handler:
  mode: queue
  values: {workers: 1}
nodeGroups:
  - {name: spot, count: 2}
  - {name: steady, capacityType: on-demand}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 1s}
  - {name: api, startOn: [spot-1], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0, alone: true}
  - await: {happens: {event: messageDeleted, node: spot-0}}
  - spotInterruption: {node: spot-1, alone: true}
expect:
  - drained: {nodes: [spot-0, spot-1], within: 12s}
timeout: 20s
