# Covers the handler's own test/e2e: asg-lifecycle-imds-test.
version: 1
name: target-lifecycle-state-drains
description: In IMDS mode, the target lifecycle state Terminated drains the node.
labels: [core, upstream, hooks]
handler:
  mode: imds
  values: {taintNode: true}
nodeGroups:
  - {name: pool, count: 2, terminateHook: {}}
workloads:
  - {name: web, startOn: [pool-0], shutdown: 1s}
steps:
  - scaleIn: {node: pool-0}
expect:
  - happens: {event: tainted, node: pool-0, name: aws-node-termination-handler/asg-lifecycle-termination}
  - drained: {node: pool-0, within: 10s}
  - evictedGracefully: {workload: web}
  - untouched: {node: pool-1}
timeout: 20s
