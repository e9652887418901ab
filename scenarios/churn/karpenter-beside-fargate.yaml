version: 1
name: karpenter-beside-fargate
description: With only Fargate beside Karpenter, the DaemonSet stays off Fargate, the queue handler runs on it, and both drain.
labels: [churn, karpenter, fargate]
nodeGroups:
  - name: fargate
    type: fargate
    namespaces: [kube-system]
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
  - name: dns
    namespace: kube-system
  - name: agent
    kind: DaemonSet
    tolerations: [{operator: Exists}]
steps:
  - spotInterruption: {node: pool-0}
expect:
  - handlerRunsOn: {groups: [pool]}
  - happens: {event: handlerStarted, group: fargate}
    mode: queue
  - happens: {event: podReady, workload: dns, group: fargate}
  - never: {event: podPlaced, workload: agent, group: fargate}
  - drained: {node: pool-0}
  - evictedGracefully: {workload: web}
  - available: {workload: web, atLeast: 1}
  - untouched: {group: fargate}
