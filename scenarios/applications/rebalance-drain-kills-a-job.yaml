version: 1
name: rebalance-drain-kills-a-job
description: Draining on a recommendation throws away a job that was nearly done, and it starts again.
labels: [applications, jobs]
report: https://github.com/aws/aws-node-termination-handler/issues/984
handler:
  mode: imds
  values: {enableRebalanceDraining: true}
nodeGroups:
  - {name: spot}
  - {name: steady, capacityType: on-demand}
workloads:
  - {name: report, kind: Job, runTime: 60s, startOn: [spot]}
steps:
  - wait: 40s
  - rebalanceRecommendation: {node: spot-0}
expect:
  - happens: {event: evicted, workload: report}
  - never: {event: finished, node: spot-0}
  - happens: {event: finished, node: steady-0}
