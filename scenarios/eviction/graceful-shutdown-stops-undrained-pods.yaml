version: 1
name: graceful-shutdown-stops-undrained-pods
description: With cordonOnly and graceful node shutdown, it is the kubelet that stops the pods, at the deadline.
labels: [extended, eviction]
handler:
  mode: queue
  values: {cordonOnly: true}
nodeGroups:
  - {name: spot, count: 2, type: standalone, gracefulShutdown: true}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0, deadline: 8s, alone: true}
expect:
  - order: [{event: cordoned}, {event: sigterm, workload: web}, {event: exited, workload: web}, {event: poweredOff, node: spot-0}]
  - never: {event: evicted}
timeout: 30s
