version: 1
name: web-survives-a-spot-notice
description: The web pods leave a spot node gracefully and come back on the other.
handler: {mode: [imds, queue]}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, replicas: 2, startOn: [spot-0], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - drained: {node: spot-0, within: 30s}
  - evictedGracefully: {workload: web}
