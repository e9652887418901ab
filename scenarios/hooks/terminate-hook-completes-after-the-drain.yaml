# Covers the handler's own test/e2e: asg-lifecycle-sqs-test.
version: 1
name: terminate-hook-completes-after-the-drain
description: A terminate hook is completed once, with CONTINUE, after the last pod has gone and before its message is deleted.
labels: [core, upstream, regressions, hooks, order]
report: https://github.com/aws/aws-node-termination-handler/issues/990
handler:
  mode: queue
  values: {taintNode: true}
nodeGroups:
  - {name: pool, count: 2, terminateHook: {}}
workloads:
  - {name: web, replicas: 2, startOn: [pool-0], shutdown: 3s}
steps:
  - scaleIn: {node: pool-0}
expect:
  - happens: {event: tainted, node: pool-0, name: aws-node-termination-handler/asg-lifecycle-termination}
  - evictedGracefully: {workload: web}
  - happens: {event: hookCompleted, node: pool-0, value: CONTINUE, within: 12s}
  - happens: {event: call, name: "autoscaling:CompleteLifecycleAction", times: 1}
  - happens: {event: messageDeleted, name: termination, since: {event: hookCompleted}, within: 3s}
  - order: [{event: podGone, workload: web, last: true}, {event: hookCompleted}, {event: messageDeleted, name: termination}]
  - untouched: {node: pool-1}
timeout: 20s
