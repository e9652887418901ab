version: 1
name: termination-without-warning-kills-pods
description: An instance that is terminated directly begins to shut down at once, and its group's hook comes when it has gone.
labels: [regressions, eviction]
report: https://github.com/aws/aws-node-termination-handler/issues/874
handler:
  mode: queue
nodeGroups:
  - {name: pool, count: 2, terminateHook: {}, gracefulShutdown: false}
workloads:
  - {name: db, startOn: [pool-0], gracePeriod: 60s, shutdown: 40s}
steps:
  - stateChange: {node: pool-0, state: shutting-down}
expect:
  - order: [{event: poweredOff, node: pool-0}, {event: notice, name: termination, node: pool-0}]
  - never: {event: sigterm, workload: db}
timeout: 15s
