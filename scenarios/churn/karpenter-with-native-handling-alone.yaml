version: 1
name: karpenter-with-native-handling-alone
description: With its own queue and no handler, Karpenter drains on a spot notice and launches in another zone.
labels: [churn, karpenter]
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
  - happens: {event: disruption, node: pool-0, name: Interrupted}
  - drained: {node: pool-0, by: karpenter}
  - evictedGracefully: {workload: web, by: karpenter}
  - available: {workload: web, atLeast: 1}
  - happens: {event: instanceLaunched, node: pool-0, attrs: {zone: us-east-1a}}
  - happens: {event: instanceLaunched, node: pool-1, attrs: {zone: us-east-1b}}
  - happens: {event: nodeDeleted, node: pool-0}
