version: 1
name: prestop-keeps-requests
description: A preStop sleep of 25 s outlasts the lag of an ALB, and no request is lost.
labels: [applications, requests]
report: https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/1064
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - name: web
    replicas: 2
    startOn: [spot]
    preStop: 25s
    service: {via: alb}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - available: {workload: web, atLeast: 1}
  - requestsLost: {workload: web}
