version: 1
name: karpenter-beside-a-managed-group
description: The handler runs on a managed group and on the nodes of a v1beta1 pool, and drains only the one with a notice.
labels: [churn, karpenter, managed]
handler:
  startOn: [system-0]
nodeGroups:
  - name: system
    type: managed
    capacityType: on-demand
karpenter:
  resources:
    - apiVersion: karpenter.sh/v1beta1
      kind: NodePool
      metadata: {name: pool}
      spec:
        template:
          spec:
            nodeClassRef: {name: default}
            requirements:
              - {key: karpenter.sh/capacity-type, operator: NotIn, values: [on-demand]}
              - {key: kubernetes.io/arch, operator: In, values: [arm64]}
              - {key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["4"]}
        limits: {cpu: 4}
        disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 10m}
workloads:
  - name: web
    replicas: 2
    shutdown: 1s
    pdb: {maxUnavailable: 1}
    nodeSelector: {karpenter.sh/nodepool: pool}
steps:
  - spotInterruption: {node: pool-0}
expect:
  - handlerRunsOn: {groups: [system, pool]}
  - drained: {node: pool-0}
  - evictedGracefully: {workload: web}
  - available: {workload: web, atLeast: 1}
  - untouched: {node: pool-1}
  - untouched: {group: system}
