version: 1
name: reclaim
description: A spot instance is reclaimed, from the notice until its Node is gone, and a budget holds throughout.
handler: {mode: imds}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, replicas: 3, startOn: [spot-0], startup: 5s, shutdown: 2s, pdb: {maxUnavailable: 1}}
steps:
  - spotInterruption: {node: spot-0}
  - await: {happens: {event: poweredOff, node: spot-0}}
  - await: {happens: {event: nodeDeleted, node: spot-0}}
timeout: 5m
expect:
  - drained: {node: spot-0}
  - evictedGracefully: {workload: web}
  - available: {workload: web, atLeast: 2}
