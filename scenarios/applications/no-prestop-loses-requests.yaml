version: 1
name: no-prestop-loses-requests
description: An ALB goes on sending to an evicted pod, so a pod that stops at once loses requests in a perfect drain.
labels: [applications, requests]
report: https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/1064
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - name: web
    replicas: 2
    startOn: [spot]
    service: {via: alb}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - available: {workload: web, atLeast: 1}
  - requestsLost: {workload: web, atLeast: 300}
