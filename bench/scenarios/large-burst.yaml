version: 1
name: large-burst
description: Among 1,000 nodes and 10,000 pods, 100 nodes get a notice at once and all are drained.
handler: {mode: queue}
nodeGroups:
  - {name: spot, count: 100}
  - {name: steady, count: 900, capacityType: on-demand}
# The handler makes five calls a second, too few to drain 100 nodes before a spot deadline.
# So these notices have no deadline, and their nodes one pod each.
workloads:
  - {name: batch, replicas: 100, startOn: [spot], shutdown: 1s}
  - {name: web, replicas: 9900, startOn: [steady]}
steps:
  - rebalanceRecommendation: {group: spot}
timeout: 10m
queue: {retention: 10m}
expect:
  - cordoned: {group: spot}
  - drained: {group: spot}
  - untouched: {group: steady}
