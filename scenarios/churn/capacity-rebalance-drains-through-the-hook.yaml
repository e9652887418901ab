version: 1
name: capacity-rebalance-drains-through-the-hook
description: Auto Scaling launches a replacement on a rebalance recommendation, and its hook gives the handler time to drain.
labels: [churn, hooks, rebalance]
queue:
  omit: [rebalanceRecommendation]
nodeGroups:
  - name: spot
    capacityRebalance: true
    terminateHook: {timeout: 60s}
workloads:
  - name: web
    replicas: 2
    shutdown: 1s
    pdb: {maxUnavailable: 1}
steps:
  - rebalanceRecommendation: {node: spot-0}
expect:
  - order:
      - {event: instanceLaunched, node: spot-1}
      - {event: notice, node: spot-0, name: termination}
      - {event: cordoned, node: spot-0}
      - {event: podGone, workload: web}
      - {event: hookCompleted, node: spot-0}
  - evictedGracefully: {workload: web}
  - happens: {event: podReady, workload: web, node: spot-1}
  - happens: {event: instanceLaunched, group: spot, times: 2}
  - available: {workload: web, atLeast: 1}
  - untouched: {node: spot-1}
