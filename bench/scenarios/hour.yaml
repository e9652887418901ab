version: 1
name: hour
description: Heartbeats hold a terminate hook open for the hour that a pod takes to stop.
handler:
  mode: queue
  values: {nodeTerminationGracePeriod: 7200, heartbeatInterval: 300, heartbeatUntil: 7200}
queue: {retention: 2h, omit: [stateChange]}
nodeGroups:
  - {name: data, count: 2, terminateHook: {timeout: 10m}}
workloads:
  - {name: store, startOn: [data-0], shutdown: 1h, gracePeriod: 70m}
steps:
  - scaleIn: {node: data-0}
timeout: 65m
expect:
  - evictedGracefully: {workload: store}
  - happens: {event: hookCompleted, value: CONTINUE}
