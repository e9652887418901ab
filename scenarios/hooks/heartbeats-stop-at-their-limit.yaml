version: 1
name: heartbeats-stop-at-their-limit
description: Heartbeats hold a hook past its timeout, stop at heartbeatUntil, and the hook then runs out.
labels: [extended, hooks]
handler:
  mode: queue
  values: {heartbeatInterval: 30, heartbeatUntil: 70, nodeTerminationGracePeriod: 300}
queue: {omit: [stateChange]}
nodeGroups:
  - {name: pool, count: 2, terminateHook: {timeout: 40s}}
workloads:
  - {name: db, startOn: [pool-0], gracePeriod: 200s, shutdown: never}
steps:
  - scaleIn: {node: pool-0}
expect:
  - happens: {event: heartbeat, node: pool-0, times: 2}
  - order: [{event: heartbeat, last: true}, {event: hookTimedOut}]
timeout: 120s
