version: 1
name: group-deletion-cuts-slow-pods-short
description: EKS drains all nodes of a deleted group at once and stops after five minutes, so pods that a budget holds go down with them.
labels: [churn, groups]
report: https://github.com/aws/containers-roadmap/issues/1636
handler:
  mode: none
nodeGroups:
  - {name: old, type: managed, count: 2, capacityType: on-demand}
  - {name: new, type: managed, capacityType: on-demand}
workloads:
  - {name: ingress, replicas: 4, startOn: [old], startup: 4m, pdb: {maxUnavailable: 1}}
steps:
  - updateGroup: {group: old, delete: true}
expect:
  - happens: {event: evicted, workload: ingress, by: eks, times: 2}
  - happens: {event: podDeleted, workload: ingress, name: nodeShutdown, times: 2}
  - happens: {event: groupUpdate, value: Successful}
