version: 1
name: rebalance-ignored-does-not-loop
description: With rebalance recommendations kept from the handler, the same pool at risk launches nothing more.
labels: [churn, karpenter, rebalance]
handler:
  values: {enableRebalanceDraining: false, enableRebalanceMonitoring: false}
queue:
  omit: [rebalanceRecommendation]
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
churn:
  groups: [pool]
  rebalanceNewAfter: 3s
workloads:
  - name: web
steps:
  - rebalanceRecommendation: {node: pool-0}
  - wait: 10s # for a drain and a launch that must not come
expect:
  - happens: {event: instanceLaunched, group: pool, times: 1}
  - notEvicted: {workload: web}
  - untouched: {group: pool}
