version: 1
name: taint-survives-conflicts
description: A taint whose write meets two conflicts is written again.
labels: [extended, faults]
handler:
  mode: queue
  values: {taintNode: true}
nodeGroups:
  - {name: spot, joinDelay: 0s, healthCheckDelay: 0s}
steps:
  - fault: {call: "kubernetes:updateNode", effect: conflict, times: 2}
  - spotInterruption: {node: spot-0, deadline: 8s, alone: true}
expect:
  - order: [{event: fault, last: true}, {event: tainted, node: spot-0}, {event: cordoned, node: spot-0}]
timeout: 20s
