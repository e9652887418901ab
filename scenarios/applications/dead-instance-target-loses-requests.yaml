version: 1
name: dead-instance-target-loses-requests
description: A drained node stays an instance target, so its end loses requests for pods that are elsewhere.
labels: [applications, requests]
report: https://github.com/aws/aws-node-termination-handler/issues/316
nodeGroups:
  - {name: spot}
  - {name: steady, capacityType: on-demand}
workloads:
  - name: web
    startOn: [steady]
    service: {via: alb, targets: instance}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - available: {workload: web, atLeast: 1}
  - requestsLost: {workload: web, atLeast: 300}
