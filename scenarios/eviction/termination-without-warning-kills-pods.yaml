version: 1
name: termination-without-warning-kills-pods
description: An instance that is terminated directly gives a slow pod no time. The handler does start the drain; the pod dies all the same.
labels: [regressions, eviction]
report: https://github.com/aws/aws-node-termination-handler/issues/874
handler:
  mode: queue
nodeGroups:
  - {name: pool, count: 2, type: standalone}
workloads:
  - {name: db, startOn: [pool-0], gracePeriod: 60s, shutdown: 40s}
steps:
  - stateChange: {node: pool-0, state: shutting-down, takes: 8s}
expect:
  - order: [{event: evicted, workload: db}, {event: sigterm, workload: db}, {event: poweredOff, node: pool-0}]
  - never: {event: exited, workload: db}
timeout: 15s
