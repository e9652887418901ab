version: 1
name: rebalance-cordon-lets-a-job-finish
description: Only cordoning on a recommendation lets the job finish where it is.
labels: [applications, jobs]
report: https://github.com/aws/aws-node-termination-handler/issues/984
handler:
  mode: imds
  values: {enableRebalanceMonitoring: true}
nodeGroups:
  - {name: spot}
  - {name: steady, capacityType: on-demand}
workloads:
  - {name: report, kind: Job, runTime: 60s, startOn: [spot]}
steps:
  - wait: 40s
  - rebalanceRecommendation: {node: spot-0}
expect:
  - cordoned: {node: spot-0}
  - noWorkLost: {workload: report}
