version: 1
name: karpenter-with-the-handler-alone
description: With no Auto Scaling group and no native handling, the handler drains a Karpenter node and Karpenter makes room.
labels: [churn, karpenter]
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
        limits: {nodes: 2}
        disruption: {consolidateAfter: Never}
workloads:
  - name: web
    replicas: 2
    shutdown: 1s
    pdb: {maxUnavailable: 1}
steps:
  - spotInterruption: {node: pool-0}
expect:
  - handlerRunsOn: {groups: [pool]}
  - drained: {node: pool-0}
  - evictedGracefully: {workload: web}
  - available: {workload: web, atLeast: 1}
  - untouched: {node: pool-1}
  - never: {event: disruption}
