version: 1
name: hook-waits-for-a-slow-pod
description: Under the chart's own RBAC, the hook is completed only after a pod that needs a minute has exited.
labels: [regressions, hooks]
report: https://github.com/aws/aws-node-termination-handler/issues/355
handler:
  mode: queue
nodeGroups:
  - {name: pool, count: 2, terminateHook: {}}
workloads:
  - {name: db, startOn: [pool-0], gracePeriod: 90s, shutdown: 60s}
steps:
  - scaleIn: {node: pool-0}
expect:
  - evictedGracefully: {workload: db}
  - order: [{event: exited, workload: db}, {event: hookCompleted, value: CONTINUE}]
  - never: {event: call, status: 403}
timeout: 80s
