version: 1
name: managed-group-drains-itself
description: With no handler, EKS drains a managed node on a rebalance recommendation, on a spot notice and on scale-in.
labels: [churn, managed]
handler:
  mode: none
nodeGroups:
  - name: apps
    type: managed
    count: 3
workloads:
  - name: web
    replicas: 3
    startOn: [apps]
    shutdown: 1s
    pdb: {maxUnavailable: 1}
steps:
  - rebalanceRecommendation: {node: apps-0}
  - await: {drained: {node: apps-0, by: eks}}
  - spotInterruption: {node: apps-1}
  - await: {drained: {node: apps-1, by: eks}}
  - scaleIn: {node: apps-2}
  - await: {drained: {node: apps-2, by: eks}}
expect:
  - order: [{event: nodeReady, node: apps-3}, {event: cordoned, node: apps-0, by: eks}]
  - happens: {event: poweredOff, nodes: [apps-0, apps-2]}
  - evictedGracefully: {workload: web, by: eks}
  - available: {workload: web, atLeast: 2}
  - happens: {event: instanceLaunched, group: apps, times: 5}
