version: 1
name: lone-replica-goes-down-with-its-node
description: Karpenter evicts a lone replica before another is ready, so replacing its node is an outage.
labels: [applications, karpenter]
report: https://github.com/kubernetes-sigs/karpenter/issues/1674
handler: {mode: none}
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
              - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}
        limits: {nodes: 2}
        disruption: {consolidateAfter: Never}
workloads:
  - {name: web, startup: 20s, preStop: 5s, service: {}}
steps:
  - deleteNode: {node: pool-0}
expect:
  - evictedGracefully: {workload: web, by: karpenter}
  - requestsLost: {workload: web, atLeast: 1000}
