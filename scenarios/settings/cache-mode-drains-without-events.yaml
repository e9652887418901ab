version: 1
name: cache-mode-drains-without-events
description: With USE_APISERVER_CACHE and Kubernetes events off, the node is still drained.
labels: [core, eviction]
handler:
  mode: queue
  values:
    extraEnv: [{name: USE_APISERVER_CACHE, value: "true"}]
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - drained: {node: spot-0, within: 10s}
knownDefects:
  - id: cache-mode-drains-without-events
    check: drained
    observed: never evicted
  - id: cache-mode-drains-without-events
    check: noEarlyDelete
    observed: was still on
timeout: 20s
