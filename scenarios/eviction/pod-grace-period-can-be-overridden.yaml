version: 1
name: pod-grace-period-can-be-overridden
description: podTerminationGracePeriod replaces each pod's own grace period.
labels: [core, eviction]
handler:
  mode: imds
  values: {podTerminationGracePeriod: 3}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: quick, startOn: [spot-0], gracePeriod: 60s, shutdown: 500ms}
  - {name: stubborn, startOn: [spot-0], gracePeriod: 60s, shutdown: never}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - happens: {event: exited, workload: quick}
  - happens: {event: killed, workload: stubborn, within: 12s}
timeout: 20s
