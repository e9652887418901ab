version: 1
name: consolidate-after-keeps-the-node-of-a-job
description: consolidateAfter counts from the end of the job, so its node stays that long.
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
        disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 3m}
workloads:
  - {name: report, kind: Job, runTime: 60s}
steps:
  - await: {happens: {event: finished}}
  - wait: 150s
expect:
  - never: {event: disruption, until: {event: stepsDone}}
  - happens: {event: disruption, name: Empty}
