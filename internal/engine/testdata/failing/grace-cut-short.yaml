version: 1
name: grace-cut-short
description: podTerminationGracePeriod gives the pod less than it asked for.
handler:
  mode: imds
  values: {podTerminationGracePeriod: 5}
nodeGroups: [{name: spot, count: 2}]
workloads: [{name: web, startOn: [spot-0], gracePeriod: 30s, shutdown: 1s}]
steps:
  - spotInterruption: {node: spot-0}
expect:
  - drained: {node: spot-0}
  - evictedGracefully: {workload: web}
