version: 1
name: wrong-expectations
description: The handler does its job, and the scenario expects something else.
handler: {mode: imds}
nodeGroups: [{name: spot, count: 2}]
workloads: [{name: web, startOn: [spot-0]}]
steps:
  - spotInterruption: {node: spot-0}
expect:
  - cordoned: {node: spot-0, within: 100ms}
  - untouched: {node: spot-0}
  - notEvicted: {workload: web}
  - happens: {event: tainted, within: 5s}
  - never: {event: sigterm}
  - order: [{event: evicted}, {event: cordoned}]
