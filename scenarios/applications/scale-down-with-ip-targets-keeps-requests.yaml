version: 1
name: scale-down-with-ip-targets-keeps-requests
description: With IP targets the end of a drained node loses nothing.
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
    service: {via: alb}
steps:
  - drain: {node: pool-0}
  - scaleIn: {node: pool-0}
expect:
  - evictedGracefully: {workload: web, by: operator}
  - requestsLost: {workload: web}
