version: 1
name: node-deleted-in-mid-drain
description: A Node that is deleted while the handler drains it costs no pod its grace, and the next notice is handled.
labels: [churn]
nodeGroups:
  - name: spot
    count: 3
workloads:
  - name: slow
    startOn: [spot-0]
    shutdown: 8s
  - name: web
    replicas: 2
    startOn: [spot-1]
    pdb: {maxUnavailable: 1}
steps:
  - spotInterruption: {node: spot-0}
  - await: {happens: {event: sigterm, workload: slow}}
  - deleteNode: {node: spot-0}
  - await: {happens: {event: exited, workload: slow, node: spot-0}}
  - spotInterruption: {node: spot-1}
expect:
  - evictedGracefully: {workload: slow, node: spot-0}
  - happens: {event: messageDeleted, node: spot-0, name: spotInterruption}
  - drained: {node: spot-1}
  - available: {workload: web, atLeast: 1}
  - untouched: {node: spot-2}
