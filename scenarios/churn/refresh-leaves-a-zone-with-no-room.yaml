version: 1
name: refresh-leaves-a-zone-with-no-room
description: When each zone's group is refreshed at once, every zone is without a node, and a pod that is bound to its zone waits.
labels: [churn, groups]
report: https://github.com/aws/aws-node-termination-handler/issues/576
handler:
  mode: queue
nodeGroups:
  - {name: west-a, zones: [eu-west-1a], capacityType: on-demand, terminateHook: {}}
  - {name: west-b, zones: [eu-west-1b], capacityType: on-demand, terminateHook: {}}
workloads:
  - {name: db-a, kind: StatefulSet, nodeSelector: {topology.kubernetes.io/zone: eu-west-1a}}
  - {name: db-b, kind: StatefulSet, nodeSelector: {topology.kubernetes.io/zone: eu-west-1b}}
steps:
  - updateGroup: {group: west-a, warmup: 30s}
  - updateGroup: {group: west-b, warmup: 30s}
expect:
  - order: [{event: podGone, workload: db-a}, {event: nodeReady, node: west-b-1}, {event: podReady, workload: db-b, node: west-b-1}]
  - order: [{event: podGone, workload: db-b}, {event: nodeReady, node: west-a-1}, {event: podReady, workload: db-a, node: west-a-1}]
