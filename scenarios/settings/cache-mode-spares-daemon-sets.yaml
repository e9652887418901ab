version: 1
name: cache-mode-spares-daemon-sets
description: With USE_APISERVER_CACHE, the drain evicts ordinary pods and leaves the DaemonSet's.
labels: [core, regressions, eviction]
report: https://github.com/aws/aws-node-termination-handler/issues/1097
handler:
  mode: queue
  values:
    emitKubernetesEvents: true
    extraEnv: [{name: USE_APISERVER_CACHE, value: "true"}]
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 1s}
  - {name: agent, kind: DaemonSet}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - evictedGracefully: {workload: web}
  - notEvicted: {workload: agent}
timeout: 20s
