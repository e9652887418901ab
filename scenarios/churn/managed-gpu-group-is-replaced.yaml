version: 1
name: managed-gpu-group-is-replaced
description: After a template change EKS drains and replaces GPU nodes one at a time, with the handler or without it.
labels: [churn, managed]
handler:
  mode: [none, imds, queue]
queue:
  omit: [launch]
nodeGroups:
  - name: gpu
    type: managed
    count: 2
    capacityType: on-demand
    amiType: AL2023_x86_64_NVIDIA
    launchTemplate: {version: 1, instanceType: g4dn.xlarge}
    terminateDelay: 2s
workloads:
  - name: model
    replicas: 2
    requests: {nvidia.com/gpu: "1"}
    shutdown: 1s
    pdb: {maxUnavailable: 1}
steps:
  - updateGroup: {group: gpu, launchTemplate: {version: 2, instanceType: g5.xlarge}}
expect:
  - happens: {event: groupUpdate, name: gpu, value: Successful}
  - evictedGracefully: {workload: model, by: eks}
  - available: {workload: model, atLeast: 1}
  - happens: {event: podReady, workload: model, nodes: [gpu-2, gpu-3]}
  - happens:
      event: nodeJoined
      nodes: [gpu-2, gpu-3]
      attrs: {node.kubernetes.io/instance-type: g5.xlarge, eks.amazonaws.com/sourceLaunchTemplateVersion: "2"}
  - happens: {event: instanceLaunched, group: gpu, times: 4}
  - untouched: {nodes: [gpu-2, gpu-3]}
