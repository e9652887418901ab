version: 1
name: refresh-with-a-surge-makes-room-first
description: With a maximum above 100 and a warmup, a refresh drains each node only after its successor is Ready.
labels: [churn, groups]
nodeGroups:
  - {name: pool, count: 2, capacityType: on-demand, terminateHook: {timeout: 60s}}
workloads:
  - {name: web, replicas: 2, onePerNode: true, shutdown: 1s, pdb: {maxUnavailable: 1}}
steps:
  - updateGroup: {group: pool, minHealthy: 100, maxHealthy: 150, warmup: 60s}
expect:
  - order: [{event: nodeReady, node: pool-2}, {event: cordoned, node: pool-0}, {event: nodeReady, node: pool-3}, {event: cordoned, node: pool-1}]
  - evictedGracefully: {workload: web}
  - available: {workload: web, atLeast: 1}
