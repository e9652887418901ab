# Covers the handler's own test/e2e: cordon-only-test.
version: 1
name: cordon-only-evicts-nothing
description: With cordonOnly, every kind of notice cordons its node and no pod moves.
labels: [core, upstream]
handler:
  values: {cordonOnly: true, enableOutOfServiceTaint: true}
nodeGroups:
  - {name: spot, count: 3, terminateHook: {timeout: 8s}, joinDelay: 0s, healthCheckDelay: 0s}
queue: {omit: [stateChange]}
workloads:
  - {name: web, replicas: 3, startOn: [spot]}
steps:
  - spotInterruption: {node: spot-0, deadline: 8s, alone: true}
  - scheduledMaintenance: {node: spot-1}
  - scaleIn: {node: spot-2}
expect:
  - cordoned: {nodes: [spot-0, spot-1, spot-2], within: 7s}
  - notEvicted: {workload: web}
  - happens: {event: poweredOff, node: spot-0}
  - never: {event: tainted}
  - happens: {event: hookCompleted, node: spot-2, value: CONTINUE}
  - happens: {event: messageDeleted, nodes: [spot-0, spot-1, spot-2]}
timeout: 20s
