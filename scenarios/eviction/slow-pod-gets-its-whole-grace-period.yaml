version: 1
name: slow-pod-gets-its-whole-grace-period
description: A pod with a preStop hook, a slow shutdown and a long grace period is given all of it.
labels: [core, eviction]
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: db, startOn: [spot-0], gracePeriod: 90s, preStop: 3s, shutdown: 4s}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - evictedGracefully: {workload: db}
  - drained: {node: spot-0, within: 16s}
  - happens: {event: evicted, workload: db, times: 1}
  - happens: {event: messageDeleted, node: spot-0, within: 18s}
timeout: 25s
