version: 1
name: late-notice-for-a-gone-instance
description: A spot notice that arrives after its instance has ended is deleted, and touches neither the dead node nor its successor.
labels: [churn, messages]
handler:
  mode: queue
nodeGroups:
  - name: spot
    count: 2
workloads:
  - {name: web, replicas: 2, startOn: [spot-1], pdb: {maxUnavailable: 1}}
steps:
  - stateChange: {node: spot-0, state: shutting-down}
  - await: {happens: {event: nodeReady, node: spot-2}}
  - spotInterruption: {node: spot-0}
expect:
  - happens: {event: messageDeleted, node: spot-0, name: spotInterruption}
  - available: {workload: web, atLeast: 2}
  - untouched: {group: spot}
