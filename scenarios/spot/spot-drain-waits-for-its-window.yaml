version: 1
name: spot-drain-waits-for-its-window
description: With a node grace period shorter than the notice, the drain starts that long before the deadline, and no sooner.
labels: [core, latency]
handler:
  mode: imds
  values: {nodeTerminationGracePeriod: 111}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0]}
steps:
  - spotInterruption: {node: spot-0, alone: true}
  - wait: 6s
expect:
  - never: {event: cordoned, until: {event: stepEnded, name: wait}}
  - drained: {node: spot-0, within: 14s}
timeout: 20s
