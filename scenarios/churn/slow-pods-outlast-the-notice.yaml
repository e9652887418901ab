version: 1
name: slow-pods-outlast-the-notice
description: Behind a budget, each pod waits for a new node and for the last one to start, so two minutes are too few for four slow pods.
labels: [churn, karpenter, budgets]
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
  - {name: web, replicas: 4, startup: 35s, pdb: {maxUnavailable: 1}}
steps:
  - spotInterruption: {node: pool-0}
expect:
  - happens: {event: evicted, workload: web, by: karpenter, times: 2}
  - happens: {event: podDeleted, workload: web, name: nodeShutdown, times: 2}
