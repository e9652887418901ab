version: 1
name: excluded-instance-target-keeps-requests
description: With the exclusion label the node leaves the load balancer long before it ends.
labels: [applications, requests]
report: https://github.com/aws/aws-node-termination-handler/issues/316
handler:
  values: {excludeFromLoadBalancers: true}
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
  - requestsLost: {workload: web}
