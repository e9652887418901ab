version: 1
name: monitored-rebalance-loses-no-spot-drain
description: A spot notice that is waiting for its drain window is still drained after a rebalance recommendation has cordoned the node.
labels: [core, rebalance, concurrency]
handler:
  mode: imds
  values: {enableRebalanceMonitoring: true, nodeTerminationGracePeriod: 112}
nodeGroups:
  - {name: spot}
workloads:
  - {name: web}
steps:
  - spotInterruption: {node: spot-0, alone: true}
  - rebalanceRecommendation: {node: spot-0}
expect:
  - noticesHandled: {}
knownDefects:
  - id: monitored-rebalance-loses-no-spot-drain
    check: noticesHandled
    observed: was not evicted
timeout: 15s
