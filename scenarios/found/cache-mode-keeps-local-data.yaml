version: 1
name: cache-mode-keeps-local-data
description: With deleteLocalData off, a pod with an emptyDir is not evicted under USE_APISERVER_CACHE either.
labels: [core, eviction]
handler:
  mode: queue
  values:
    deleteLocalData: false
    emitKubernetesEvents: true
    extraEnv: [{name: USE_APISERVER_CACHE, value: "true"}]
nodeGroups:
  - {name: spot}
workloads:
  - {name: web, emptyDir: true}
steps:
  - spotInterruption: {node: spot-0, alone: true}
  - await: {cordoned: {node: spot-0, within: 6s}}
expect:
  - notEvicted: {workload: web}
knownDefects:
  - id: cache-mode-keeps-local-data
    check: notEvicted
    observed: the handler evicted
timeout: 5s
