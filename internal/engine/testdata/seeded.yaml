version: 1
name: seeded
description: A workload large enough to be seeded behaves as a small one does.
handler: {mode: queue}
nodeGroups:
  - {name: spot, count: 50}
  - {name: steady, count: 1, capacityType: on-demand}
workloads:
  - {name: large, replicas: 500, startOn: [spot], shutdown: 1s, pdb: {maxUnavailable: 9}}
  - {name: small, replicas: 2, startOn: [spot-0], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0}
  - await: {happens: {event: podReady, workload: large, times: 510}}
expect:
  - drained: {node: spot-0}
  - evictedGracefully: {workload: large}
  - evictedGracefully: {workload: small}
  - available: {workload: large, atLeast: 491}
  - happens: {event: evicted, workload: large, times: 10}
  - happens: {event: podStarted, workload: large, times: 510}
  - happens: {event: podPlaced, workload: large, node: spot-0, name: ReplicaSet, times: 10}
  - happens: {event: podPlaced, workload: large, node: steady-0, since: {event: ready}}
  - order: [{event: podPlaced, workload: large}, {event: podStarted, workload: large}, {event: podReady, workload: large}]
  - never: {event: podDeleted}
