version: 1
name: restart-finishes-a-spot-drain
description: A handler that is killed in the middle of a spot drain finishes it after its restart.
labels: [extended, faults]
handler:
  values: {sqsMsgVisibilityTimeoutSec: 5}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, replicas: 2, startOn: [spot-0], startup: 3s, pdb: {maxUnavailable: 1}}
steps:
  - spotInterruption: {node: spot-0, alone: true}
  - await: {happens: {event: evictionRefused}}
  - killHandler: {}
expect:
  - drained: {node: spot-0, within: 40s}
  - evictedGracefully: {workload: web}
  - available: {workload: web, atLeast: 1}
timeout: 40s
