version: 1
name: fargate
description: A pod in a profile's namespace gets a node of its own, which goes when the pod does.
handler: {mode: none}
nodeGroups:
  - {name: ec2}
  - {name: fargate, type: fargate, namespaces: [serverless]}
workloads:
  - {name: api, namespace: serverless, replicas: 2}
  - {name: web}
  - {name: agent, kind: DaemonSet, namespace: serverless, tolerations: [{operator: Exists}]}
steps:
  - scale: {workload: api, replicas: 1}
expect:
  - happens: {event: podPlaced, workload: api, nodes: [fargate-0, fargate-1], times: 1}
  - never: {event: podPlaced, workload: api, group: ec2}
  - never: {event: podPlaced, workload: web, group: fargate}
  - never: {event: podPlaced, workload: agent, group: fargate}
  - happens: {event: nodeDeleted, group: fargate, by: eks, times: 1}
  - order: [{event: podGone, workload: api}, {event: nodeDeleted}]
