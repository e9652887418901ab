version: 1
name: scale-down-loses-requests
description: A node that is drained and then terminated at once is still an instance target, and loses requests.
labels: [applications, requests]
report: https://github.com/kubernetes/autoscaler/issues/6793
handler: {mode: none}
nodeGroups:
  - {name: pool, count: 2, capacityType: on-demand}
workloads:
  - name: web
    replicas: 2
    startOn: [pool]
    preStop: 25s
    service: {via: alb, targets: instance}
steps:
  - drain: {node: pool-0}
  - scaleIn: {node: pool-0}
expect:
  - evictedGracefully: {workload: web, by: operator}
  - requestsLost: {workload: web, atLeast: 100}
