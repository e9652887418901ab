version: 1
name: waiting-notices-get-their-turn
description: Notices that arrive together, for more nodes than there are workers, are all handled.
labels: [core, concurrency]
handler:
  mode: queue
  values: {workers: 1}
nodeGroups:
  - {name: spot, count: 2}
  - {name: steady, capacityType: on-demand}
workloads:
  - {name: web, replicas: 2, startOn: [spot], shutdown: 3s}
steps:
  - spotInterruption: {group: spot, as: reclaimed, alone: true}
expect:
  - drained: {node: reclaimed, within: 22s}
  - happens: {event: messageDeleted, node: reclaimed}
timeout: 25s
