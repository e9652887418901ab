version: 1
name: spot-during-drift
description: While Karpenter replaces a node with an old AMI, a spot notice drains another within the budget.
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
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: default}
      spec:
        amiSelectorTerms: [{alias: al2023@v20250101}]
        tags: {aws-node-termination-handler/managed: "true"}
workloads:
  - name: web
    onePerNode: true
    shutdown: 8s
    pdb: {minAvailable: 1}
  - name: anchor # makes pool-1 the node that Karpenter replaces
    annotations: {karpenter.sh/do-not-disrupt: "true"}
steps:
  - scale: {workload: web, replicas: 2}
  - await: {happens: {event: podReady, workload: web, node: pool-1}}
  - updateKarpenter:
      resources:
        - apiVersion: karpenter.k8s.aws/v1
          kind: EC2NodeClass
          metadata: {name: default}
          spec:
            amiSelectorTerms: [{alias: al2023@v20250201}]
            tags: {aws-node-termination-handler/managed: "true"}
  - await: {happens: {event: disruption, node: pool-1, name: Drifted}}
  - await: {happens: {event: podReady, workload: web, node: pool-2}}
  - spotInterruption: {node: pool-0}
expect:
  - drained: {node: pool-0}
  - evictedGracefully: {workload: web, node: pool-0}
  - evictedGracefully: {workload: web, node: pool-1, by: karpenter}
  - available: {workload: web, atLeast: 1}
  - untouched: {nodes: [pool-1, pool-2]}
