version: 1
name: two-budgets-stop-every-eviction
description: Kubernetes refuses to evict a pod that two budgets select, though each would allow it, so Karpenter never removes the node.
labels: [applications, budgets, karpenter]
report: https://github.com/kubernetes-sigs/karpenter/issues/2361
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
manifests:
  resources:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web, team: shop}}
          spec:
            containers: [{name: web, image: example.com/web:1}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: team}
      spec: {maxUnavailable: 1, selector: {matchLabels: {team: shop}}}
steps:
  - deleteNode: {node: pool-0}
expect:
  - happens: {event: evictionRefused, workload: web, by: karpenter, status: 500}
  - notEvicted: {workload: web}
timeout: 30s
