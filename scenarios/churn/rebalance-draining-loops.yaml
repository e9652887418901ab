version: 1
name: rebalance-draining-loops
description: Each drain on a rebalance recommendation has Karpenter launch the same offering, which is at risk too, until its limit.
labels: [churn, karpenter, rebalance]
handler:
  values: {enableRebalanceDraining: true}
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
              - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
              - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}
        limits: {nodes: 3}
        disruption: {consolidateAfter: Never}
churn:
  groups: [pool]
  rebalanceNewAfter: 3s
workloads:
  - name: web
steps:
  - rebalanceRecommendation: {node: pool-0}
  # A slow node can be cordoned before the pod reaches it. The loop goes on either way.
  - await: {happens: {event: cordoned, nodes: [pool-0, pool-1, pool-2]}}
expect:
  - evictedGracefully: {workload: web, node: pool-0}
  - happens: {event: instanceLaunched, nodes: [pool-0, pool-1, pool-2], attrs: {instanceType: m5.large, zone: us-east-1a}}
timeout: 5m
