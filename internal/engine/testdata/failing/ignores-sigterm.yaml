version: 1
name: ignores-sigterm
description: The pod has to be killed.
handler: {mode: queue}
nodeGroups: [{name: spot, count: 2}]
workloads: [{name: web, startOn: [spot-0], gracePeriod: 3s, shutdown: never}]
steps:
  - spotInterruption: {node: spot-0}
expect:
  - drained: {node: spot-0}
  - evictedGracefully: {workload: web}
