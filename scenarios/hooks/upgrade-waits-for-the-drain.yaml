version: 1
name: upgrade-waits-for-the-drain
description: An upgrade in the middle of a drain loses nothing, and the next notice meets the new values.
labels: [core, hooks]
handler:
  values: {terminationGracePeriodSeconds: 60}
queue: {omit: [stateChange]}
nodeGroups:
  - {name: spot, count: 2, type: standalone}
workloads:
  - {name: slow, kind: Pod, startOn: [spot-0], shutdown: 6s}
  - {name: next, kind: Pod, startOn: [spot-1]}
steps:
  - scheduledMaintenance: {node: spot-0, code: system-maintenance}
  - await: {happens: {event: evicted, node: spot-0}}
  - upgradeHandler: {values: {taintNode: true}}
  - await: {happens: {event: log, contains: has started successfully, since: {event: evicted, node: spot-0}}}
  - wait: 25s
  - spotInterruption: {node: spot-1, alone: true, deadline: 25s}
expect:
  - drained: {node: spot-0, within: 15s}
  - drained: {node: spot-1, within: 24s}
  - evictedGracefully: {workload: slow}
  - happens: {event: tainted, node: spot-1, name: aws-node-termination-handler/spot-itn}
  - {mode: queue, happens: {event: messageDeleted, group: spot}}
timeout: 30s
