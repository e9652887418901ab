version: 1
name: twenty-notices-at-once
description: Twenty nodes reclaimed at once are all drained in time, and most of them soon.
labels: [extended, bursts, latency]
nodeGroups:
  - {name: spot, count: 20}
  - {name: steady, count: 2, capacityType: on-demand}
workloads:
  - {name: web, replicas: 20, startOn: [spot], shutdown: 1s}
steps:
  - spotInterruption: {group: spot, alone: true}
expect:
  - cordoned: {group: spot, within: 30s, percentile: 90}
  - drained: {group: spot, within: 90s}
  - evictedGracefully: {workload: web}
  - untouched: {group: steady}
