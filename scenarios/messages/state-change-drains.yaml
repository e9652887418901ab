# Covers the handler's own test/e2e: ec2-state-change-sqs-test.
version: 1
name: state-change-drains
description: If an instance that is stopping or shutting down stays healthy for long enough, it is drained, and its message deleted.
labels: [core, upstream, messages]
handler:
  mode: queue
nodeGroups:
  - {name: pool, count: 3, type: standalone}
workloads:
  - {name: web, replicas: 2, startOn: [pool-0, pool-1]}
steps:
  - stateChange: {node: pool-0, state: stopping, takes: 30s}
  - stateChange: {node: pool-1, state: shutting-down, takes: 30s}
expect:
  - drained: {nodes: [pool-0, pool-1], within: 12s}
  - happens: {event: messageDeleted, nodes: [pool-0, pool-1]}
  - untouched: {node: pool-2}
timeout: 20s
