version: 1
name: spot-stop-is-drained
description: A spot instance that is to be stopped is drained like one that is to be terminated, before its deadline.
labels: [core]
nodeGroups:
  - {name: spot, count: 2, type: standalone}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0, action: stop, deadline: 12s, alone: true}
  - await: {happens: {event: poweredOff, node: spot-0}}
expect:
  - drained: {node: spot-0, within: 10s}
  - evictedGracefully: {workload: web}
timeout: 20s
