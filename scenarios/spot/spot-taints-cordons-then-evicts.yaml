# Covers the handler's own test/e2e: spot-interruption-test.
version: 1
name: spot-taints-cordons-then-evicts
description: A spot notice taints and cordons the node before any pod is evicted, and marks it out of service only afterwards.
labels: [core, upstream, order]
handler:
  values: {taintNode: true, enableOutOfServiceTaint: true, excludeFromLoadBalancers: true}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, replicas: 2, startOn: [spot-0], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - drained: {node: spot-0, within: 10s}
  - evictedGracefully: {workload: web}
  - order:
      - {event: tainted, node: spot-0, name: aws-node-termination-handler/spot-itn, attrs: {effect: NoSchedule}}
      - {event: labelled, node: spot-0, name: node.kubernetes.io/exclude-from-external-load-balancers}
      - {event: cordoned, node: spot-0}
      - {event: evicted}
      - {event: podGone, workload: web, last: true}
      - {event: tainted, node: spot-0, name: node.kubernetes.io/out-of-service, value: nodeshutdown, attrs: {effect: NoExecute}}
timeout: 20s
