version: 1
name: heartbeats-stop-when-they-should
description: Heartbeats end at heartbeatUntil, or as soon as Auto Scaling says that the hook has gone, although the drain goes on.
labels: [core, long, hooks]
handler:
  mode: queue
  values: {heartbeatInterval: 30, heartbeatUntil: 75, nodeTerminationGracePeriod: 200, sqsMsgVisibilityTimeoutSec: 119}
queue: {omit: [stateChange]}
nodeGroups:
  - {name: pool, count: 2, terminateHook: {timeout: 60s}}
workloads:
  - {name: db, kind: Pod, replicas: 2, startOn: [pool], gracePeriod: 120s, shutdown: 95s}
steps:
  - fault: {call: "autoscaling:RecordLifecycleActionHeartbeat", effect: notFound, node: pool-1}
  - scaleIn: {group: pool}
expect:
  - happens: {event: heartbeat, node: pool-0, times: 2}
  - happens: {event: hookCompleted, node: pool-0, value: CONTINUE}
  - happens: {event: fault, node: pool-1, times: 1}
timeout: 110s
