version: 1
name: replacement-pod-is-left-alone
description: Of two drains of one node, the slower does not evict a StatefulSet pod's successor on a healthy node.
labels: [core, eviction, concurrency]
handler:
  mode: queue
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: db, kind: StatefulSet, startOn: [spot-0]}
steps:
  - fault: {call: "kubernetes:evictPod", effect: delay, delay: 8s, times: 1}
  - rebalanceRecommendation: {node: spot-0}
  - await: {happens: {event: fault, within: 6s}}
  - spotInterruption: {node: spot-0, alone: true}
  - wait: 10s
expect:
  - drained: {node: spot-0}
knownDefects:
  - id: replacement-pod-is-left-alone
    check: noStrayActs
    observed: "evicted pod db-0#2 from spot-1"
timeout: 20s
