version: 1
name: spot-shortage-falls-back-to-on-demand
description: When every spot launch is refused, a pool that allows both capacity types launches on-demand, in time for the drain.
labels: [churn, karpenter]
report: https://github.com/aws/karpenter-provider-aws/issues/5789
handler:
  mode: none
karpenter:
  interruption: ownQueue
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
              - {key: node.kubernetes.io/instance-type, operator: In, values: [c5a.2xlarge, c6a.2xlarge]}
        limits: {nodes: 2}
        disruption: {consolidateAfter: Never}
workloads:
  - {name: web, replicas: 2, shutdown: 1s, pdb: {maxUnavailable: 1}}
steps:
  - noCapacity: {capacityType: spot}
  - spotInterruption: {node: pool-0}
expect:
  - order: [{event: launchFailed, attrs: {capacityType: spot}}, {event: instanceLaunched, node: pool-1, attrs: {capacityType: on-demand}}]
  - evictedGracefully: {workload: web}
  - available: {workload: web, atLeast: 1}
