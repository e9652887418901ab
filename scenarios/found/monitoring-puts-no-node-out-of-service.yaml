version: 1
name: monitoring-puts-no-node-out-of-service
description: A rebalance recommendation that is only monitored leaves the node's pods running, with enableOutOfServiceTaint on too.
labels: [core, rebalance]
handler:
  mode: imds
  values: {enableRebalanceMonitoring: true, enableOutOfServiceTaint: true}
nodeGroups:
  - {name: spot}
workloads:
  - {name: web}
steps:
  - rebalanceRecommendation: {node: spot-0}
  - await: {cordoned: {node: spot-0, within: 6s}}
expect:
  - notEvicted: {workload: web}
knownDefects:
  - id: monitoring-puts-no-node-out-of-service
    check: notEvicted
    observed: NoExecute
  - {id: monitoring-puts-no-node-out-of-service, check: noStrayActs, observed: NoExecute}
timeout: 10s
