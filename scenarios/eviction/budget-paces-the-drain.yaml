version: 1
name: budget-paces-the-drain
description: With a budget of one, the second pod is evicted only when the first one's replacement is ready.
labels: [core, eviction, budgets]
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, replicas: 2, startOn: [spot-0], startup: 1s, shutdown: 1s, pdb: {maxUnavailable: 1}}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - happens: {event: evictionRefused, workload: web, status: 429}
  - available: {workload: web, atLeast: 1}
  - evictedGracefully: {workload: web}
  - drained: {node: spot-0, within: 30s}
timeout: 35s
