version: 1
name: cache-mode-outlives-a-failed-listing
description: Under USE_APISERVER_CACHE, a drain that cannot list the node's pods fails and is tried again.
labels: [core, faults, eviction]
handler:
  mode: imds
  values:
    emitKubernetesEvents: true
    extraEnv: [{name: USE_APISERVER_CACHE, value: "true"}]
nodeGroups:
  - {name: spot}
workloads:
  - {name: web}
steps:
  - fault: {call: "kubernetes:listPods", effect: serverError, times: 2}
  - spotInterruption: {node: spot-0, alone: true, deadline: 30s}
expect:
  - noticesHandled: {}
knownDefects:
  - id: cache-mode-outlives-a-failed-listing
    check: noticesHandled
    observed: was not evicted
timeout: 12s
