version: 1
name: monitored-rebalance-loses-no-spot-drain
description: A spot notice that is waiting for its drain window is still drained after a rebalance recommendation has cordoned the node.
labels: [extended, rebalance, concurrency]
handler:
  mode: imds
  values: {enableRebalanceMonitoring: true, nodeTerminationGracePeriod: 112}
nodeGroups:
  - {name: spot}
workloads:
  - {name: web}
steps:
  - spotInterruption: {node: spot-0}
  - rebalanceRecommendation: {node: spot-0}
expect:
  - noticesHandled: {}
knownDefects:
  - check: noticesHandled
    observed: was not evicted
    why: A finished cordon marks every stored event of its node as handled, so the spot notice is never acted on.
timeout: 15s
