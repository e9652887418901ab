version: 1
name: karpenter-with-neither-loses-pods
description: With neither the handler nor native handling, nobody hears of a spot notice and both pods go down with their instance, whatever their budget.
labels: [churn, karpenter]
handler:
  mode: none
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
  - spotInterruption: {node: pool-0, deadline: 15s}
expect:
  - happens: {event: poweredOff, node: pool-0}
  - happens: {event: podDeleted, workload: web, name: nodeShutdown, times: 2}
  - never: {event: evicted, by: anyone}
  - never: {event: disruption}
