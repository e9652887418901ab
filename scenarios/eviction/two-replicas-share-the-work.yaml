version: 1
name: two-replicas-share-the-work
description: Two replicas handle every notice once between them, even when one of them is on a drained node.
labels: [extended, concurrency]
handler:
  mode: queue
  startOn: [spot-0, steady-0]
  values: {replicas: 2}
queue: {omit: [stateChange]}
nodeGroups:
  - {name: spot, count: 2}
  - {name: steady, capacityType: on-demand}
workloads:
  - {name: web, replicas: 2, startOn: [spot], shutdown: 1s}
steps:
  - spotInterruption: {group: spot, as: reclaimed, deadline: 25s, alone: true}
expect:
  - drained: {node: reclaimed, within: 20s}
  - evictedGracefully: {workload: web}
  - happens: {event: messageDeleted, node: reclaimed, times: 1}
timeout: 45s
