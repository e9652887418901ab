version: 1
name: mixed
description: Has a check of each verdict that a sound harness can give.
handler: {mode: queue}
nodeGroups: [{name: spot, count: 2}]
workloads: [{name: web, startOn: [spot-0], shutdown: 1s}]
steps:
  - spotInterruption: {node: spot-0}
expect:
  - notEvicted: {workload: web}
  - drained: {node: spot-0}
  - never: {event: sigterm}
knownDefects:
  - {check: never, why: It stops the pods that it evicts.}
