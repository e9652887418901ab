version: 1
name: spot-only-pool-waits-for-capacity
description: A pod that requires spot gets no node while its one type has no spot capacity, and gets one when Karpenter next tries.
labels: [churn, karpenter]
report: https://github.com/aws/karpenter-provider-aws/issues/1233
handler:
  mode: none
karpenter:
  resources:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: pool}
      spec:
        template:
          spec:
            nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
            requirements:
              - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
              - {key: node.kubernetes.io/instance-type, operator: In, values: [g4dn.xlarge]}
        limits: {nodes: 2}
        disruption: {consolidateAfter: Never}
workloads:
  - {name: insists, replicas: 0, requests: {nvidia.com/gpu: "1"}, nodeSelector: {karpenter.sh/capacity-type: spot}}
  - {name: flexible, replicas: 0, requests: {nvidia.com/gpu: "1"}}
steps:
  - noCapacity: {instanceType: g4dn.xlarge, capacityType: spot, for: 2m}
  - scale: {workload: insists, replicas: 1}
  - scale: {workload: flexible, replicas: 1}
expect:
  - happens: {event: instanceLaunched, node: pool-0, attrs: {capacityType: on-demand}}
  - order: [{event: podReady, workload: flexible}, {event: instanceLaunched, node: pool-1, attrs: {capacityType: spot}}, {event: podReady, workload: insists}]
