version: 1
name: karpenter-and-the-handler-both-drain
description: When each has its own source of notices, both drain the node, the budget holds, and the handler ignores do-not-disrupt.
labels: [churn, karpenter]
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
  - name: batch
    annotations: {karpenter.sh/do-not-disrupt: "true"}
steps:
  - spotInterruption: {node: pool-0}
expect:
  - happens: {event: disruption, node: pool-0, name: Interrupted}
  - cordoned: {node: pool-0}
  - evictedGracefully: {workload: web, by: anyone}
  - evictedGracefully: {workload: batch, by: handler}
  - available: {workload: web, atLeast: 1}
  - happens: {event: nodeDeleted, node: pool-0}
  - untouched: {node: pool-1}
