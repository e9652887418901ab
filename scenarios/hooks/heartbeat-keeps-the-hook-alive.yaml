# Covers the handler's own test/e2e: asg-lifecycle-sqs-heartbeat-test.
version: 1
name: heartbeat-keeps-the-hook-alive
description: A heartbeat carries a hook past its timeout while the pod is still stopping.
labels: [upstream, hooks]
handler:
  mode: queue
  values: {heartbeatInterval: 30, heartbeatUntil: 100}
queue: {omit: [stateChange]}
nodeGroups:
  - {name: pool, count: 2, terminateHook: {timeout: 60s}}
workloads:
  - {name: db, startOn: [pool-0], gracePeriod: 60s, shutdown: 30500ms}
steps:
  - scaleIn: {node: pool-0}
expect:
  - happens: {event: heartbeat, node: pool-0, times: 1, within: 36s}
  - order: [{event: heartbeat}, {event: hookCompleted, value: CONTINUE}]
  - evictedGracefully: {workload: db}
timeout: 45s
