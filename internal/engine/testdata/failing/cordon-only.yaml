version: 1
name: cordon-only
description: cordonOnly leaves the pods where they are.
handler:
  values: {cordonOnly: true}
nodeGroups: [{name: spot, count: 2}]
workloads: [{name: web, startOn: [spot-0]}]
steps:
  - spotInterruption: {node: spot-0, deadline: 10s}
expect:
  - cordoned: {node: spot-0}
  - drained: {node: spot-0, within: 8s}
  - evictedGracefully: {workload: web}
  - noPodLost: {}
