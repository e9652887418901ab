version: 1
name: node-goes-just-after-its-job
description: Karpenter removes a node soon after its job ends, and not before, so no work is lost.
labels: [applications, jobs, karpenter]
report: https://github.com/kubernetes-sigs/karpenter/issues/2107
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
        disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 0s}
workloads:
  - {name: report, kind: Job, runTime: 60s}
expect:
  - noWorkLost: {workload: report}
  - happens: {event: disruption, name: Empty, since: {event: finished}, within: 45s}
