version: 1
name: unready-pod-blocks-removal
description: A budget with no healthy pod protects even a pod that is not ready, and holds its node.
labels: [applications, budgets, karpenter]
report: https://github.com/kubernetes-sigs/karpenter/issues/454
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
        replicas: 0
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web, team: shop}}
          spec:
            containers: [{name: web, image: example.com/web:1}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web}
      spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
workloads:
  - {name: web, startup: 10m}
  - {name: other}
steps:
  - scale: {workload: web, replicas: 1}
  - await: {happens: {event: podStarted, workload: web, node: pool-0}}
  - deleteNode: {node: pool-0}
  - wait: 2m
expect:
  - happens: {event: evictionRefused, workload: web, by: karpenter, status: 429}
  - never: {event: evicted, workload: web, by: karpenter, until: {event: stepsDone}}
