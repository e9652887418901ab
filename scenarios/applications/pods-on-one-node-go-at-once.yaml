version: 1
name: pods-on-one-node-go-at-once
description: With no budget a drain evicts all of a service's pods together, and it is down until new ones are ready.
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
steps:
  - spotInterruption: {node: spot-0}
expect:
  - evictedGracefully: {workload: web}
  - requestsLost: {workload: web, atLeast: 500}
  - available: {workload: web, atLeast: 1, downAtMost: 20s}
