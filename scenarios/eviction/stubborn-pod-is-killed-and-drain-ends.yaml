version: 1
name: stubborn-pod-is-killed-and-drain-ends
description: A pod that ignores SIGTERM is killed at the end of its own grace period, and the drain then finishes.
labels: [core, eviction]
handler:
  mode: queue
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: stubborn, startOn: [spot-0], gracePeriod: 4s, shutdown: never}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - drained: {node: spot-0, within: 12s}
  - order: [{event: evicted}, {event: sigterm}, {event: killed}, {event: messageDeleted}]
timeout: 20s
