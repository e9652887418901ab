version: 1
name: fifty-notices-at-once
description: Fifty nodes with two pods each, all reclaimed at once, are drained inside the two minutes. The default rate limit has no room for many more.
labels: [regressions, bursts]
report: https://github.com/aws/aws-node-termination-handler/issues/1280
handler:
  mode: queue
  values: {workers: 50, taintNode: true}
nodeGroups:
  - {name: spot, count: 50, type: standalone}
  - {name: steady, count: 10, capacityType: on-demand}
workloads:
  - {name: web, replicas: 100, startOn: [spot], shutdown: 5s}
queue: {omit: [stateChange]}
steps:
  - spotInterruption: {group: spot, alone: true}
expect:
  - drained: {group: spot, within: 120s}
  - untouched: {group: steady}
