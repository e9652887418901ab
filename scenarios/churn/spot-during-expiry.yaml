version: 1
name: spot-during-expiry
description: A spot notice for an expired node has the handler evict the do-not-disrupt pod that stalls Karpenter's drain.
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
            expireAfter: 45s
        limits: {nodes: 1}
        disruption: {consolidateAfter: Never}
workloads:
  - name: web
    replicas: 2
    shutdown: 1s
    pdb: {maxUnavailable: 1}
  - name: batch
    annotations: {karpenter.sh/do-not-disrupt: "true"}
steps:
  - await: {happens: {event: disruption, node: pool-0, name: Expired}}
  # Later nodes do not expire, so that the story ends.
  - updateKarpenter:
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
                expireAfter: Never
            limits: {nodes: 1}
            disruption: {consolidateAfter: Never}
  - await: {happens: {event: evicted, workload: web, node: pool-0, by: karpenter, atLeast: 2}}
  - spotInterruption: {node: pool-0}
expect:
  - evictedGracefully: {workload: web, node: pool-0, by: karpenter}
  - evictedGracefully: {workload: batch, node: pool-0}
  - available: {workload: web, atLeast: 1}
  - untouched: {node: pool-1}
