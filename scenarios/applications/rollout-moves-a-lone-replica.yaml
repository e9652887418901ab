version: 1
name: rollout-moves-a-lone-replica
description: Behind a budget that blocks eviction, a rollout starts the new pod first, and the node goes with no outage.
labels: [applications, karpenter]
report: https://github.com/kubernetes-sigs/karpenter/issues/1674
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
workloads:
  - {name: web, startup: 20s, preStop: 5s, service: {}, pdb: {minAvailable: 1}}
steps:
  - deleteNode: {node: pool-0}
  - await: {happens: {event: evictionRefused, by: karpenter}}
  - rollout: {workload: web}
expect:
  - happens: {event: nodeDeleted, node: pool-0}
  - available: {workload: web, atLeast: 1}
  - requestsLost: {workload: web}
