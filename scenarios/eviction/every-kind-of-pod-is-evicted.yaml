version: 1
name: every-kind-of-pod-is-evicted
description: A drain evicts pods of every owner and namespace, local data or not, and leaves the DaemonSet's.
labels: [core, eviction]
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: db, kind: StatefulSet, startOn: [spot-0], shutdown: 1s, emptyDir: true}
  - {name: batch, kind: Job, namespace: jobs, startOn: [spot-0], shutdown: 1s}
  - {name: bare, kind: Pod, startOn: [spot-0], shutdown: 1s}
  - {name: dns, namespace: kube-system, startOn: [spot-0], shutdown: 1s, priorityClass: system-cluster-critical}
  - {name: agent, kind: DaemonSet}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - drained: {node: spot-0, within: 12s}
  - evictedGracefully: {workload: db}
  - evictedGracefully: {workload: batch}
  - evictedGracefully: {workload: bare}
  - evictedGracefully: {workload: dns}
  - notEvicted: {workload: agent}
  - happens: {event: messageDeleted, node: spot-0}
timeout: 20s
