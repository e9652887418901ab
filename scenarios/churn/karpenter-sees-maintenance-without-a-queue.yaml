version: 1
name: karpenter-sees-maintenance-without-a-queue
description: With no queue and no handler, Karpenter's status check finds a scheduled event within a minute, and replaces the node.
labels: [churn, karpenter]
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
              - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
              - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}
        limits: {nodes: 2}
        disruption: {consolidateAfter: Never}
workloads:
  - {name: web, replicas: 2, shutdown: 1s, pdb: {maxUnavailable: 1}}
steps:
  - scheduledMaintenance: {node: pool-0, code: instance-stop}
expect:
  - cordoned: {node: pool-0, by: karpenter, within: 65s}
  - evictedGracefully: {workload: web}
  - available: {workload: web, atLeast: 1}
