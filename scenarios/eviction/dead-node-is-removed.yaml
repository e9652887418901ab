version: 1
name: dead-node-is-removed
description: After the drain and the instance's end, the Node turns NotReady and the cloud controller deletes it.
labels: [extended, eviction]
handler:
  mode: queue
  values: {enableOutOfServiceTaint: true}
nodeGroups:
  - {name: spot, count: 2, type: standalone, gracefulShutdown: false}
workloads:
  - {name: web, startOn: [spot-0]}
steps:
  - spotInterruption: {node: spot-0, deadline: 10s, alone: true}
expect:
  - order:
      - {event: tainted, name: node.kubernetes.io/out-of-service}
      - {event: poweredOff, node: spot-0}
      - {event: nodeNotReady, node: spot-0, last: true}
      - {event: nodeDeleted, node: spot-0, by: cloud}
timeout: 100s
