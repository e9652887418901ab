version: 1
name: budget-keeps-the-service-up
description: A budget makes the drain wait for each replacement, so the service loses nothing.
labels: [applications, requests]
report: https://github.com/aws/aws-node-termination-handler/issues/858
nodeGroups:
  - {name: spot}
  - {name: steady, capacityType: on-demand}
workloads:
  - name: web
    replicas: 2
    startOn: [spot]
    startup: 15s
    preStop: 5s
    service: {}
    pdb: {maxUnavailable: 1}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - evictedGracefully: {workload: web}
  - requestsLost: {workload: web}
  - available: {workload: web, atLeast: 1}
