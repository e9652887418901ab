version: 1
name: spot-during-consolidation
description: While Karpenter empties one node into another, a spot notice for that other node drains it within the budget.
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
        disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 0s}
workloads:
  - name: web
    requests: {cpu: 600m}
    shutdown: 8s
    pdb: {minAvailable: 1}
  - name: ballast # leaves no room on pool-0 for a second pod of web
    requests: {cpu: "1"}
  - name: anchor # makes pool-1 the node that Karpenter removes
    annotations: {karpenter.sh/do-not-disrupt: "true"}
steps:
  - scale: {workload: web, replicas: 2}
  - await: {happens: {event: podReady, workload: web, node: pool-1}}
  - scale: {workload: ballast, replicas: 0}
  - await: {happens: {event: disruption, node: pool-1, name: Underutilized}}
  - await: {happens: {event: podReady, workload: web, node: pool-0, atLeast: 2}}
  - spotInterruption: {node: pool-0}
expect:
  - drained: {node: pool-0}
  - evictedGracefully: {workload: web, node: pool-0}
  - evictedGracefully: {workload: web, node: pool-1, by: karpenter}
  - available: {workload: web, atLeast: 1}
  - untouched: {nodes: [pool-1, pool-2]}
