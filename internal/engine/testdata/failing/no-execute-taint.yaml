version: 1
name: no-execute-taint
description: A NoExecute taint removes pods without asking their budget, on the handler's account.
handler:
  mode: queue
  values:
    taintNode: true
    extraEnv: [{name: TAINT_EFFECT, value: NoExecute}]
nodeGroups: [{name: spot, count: 2}]
workloads: [{name: web, startOn: [spot-0], pdb: {maxUnavailable: 0}}]
steps:
  - spotInterruption: {node: spot-0}
expect:
  - evictedGracefully: {workload: web}
