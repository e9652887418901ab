version: 1
name: drift
description: A node has the provider's tags, labels and startup taints. Only a change of image or of a hashed field is drift.
report: https://github.com/aws/karpenter-provider-aws/blob/v1.14.1/pkg/cloudprovider/drift.go
handler: {mode: none}
karpenter:
  resources:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: pool}
      spec:
        template:
          spec:
            nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: own}
            startupTaints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]
            requirements:
              - {key: topology.k8s.aws/zone-id, operator: In, values: [apse2-az2]}
              - {key: node.kubernetes.io/instance-type, operator: In, values: [m7i-flex.large]}
        disruption: {consolidateAfter: Never}
    - {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: own}, spec: {amiFamily: AL2023, amiSelectorTerms: [{id: ami-1}]}}
workloads: [{name: web}]
steps:
  - updateKarpenter:
      resources:
        - {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: own}, spec: {amiFamily: Custom, amiSelectorTerms: [{id: ami-2}, {id: ami-1}]}}
  - wait: 1m
  - updateKarpenter:
      resources:
        - {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: own}, spec: {amiSelectorTerms: [{id: ami-1}], userData: echo new}}
expect:
  - order: [{event: stepEnded, name: wait}, {event: disruption, name: Drifted}]
  - happens: {event: instanceLaunched, node: pool-0, attrs: {zone: ap-southeast-2b, "tag:eks:eks-cluster-name": "*", "tag:karpenter.k8s.aws/ec2nodeclass": own}}
  - happens: {event: nodeJoined, node: pool-0, attrs: {karpenter.k8s.aws/ec2nodeclass: own, karpenter.k8s.aws/instance-capability-flex: "true"}}
  - order:
      - {event: instanceState, node: pool-1, name: pending}
      - {event: instanceState, node: pool-1, name: running}
      - {event: nodeJoined, node: pool-1}
      - {event: nodeReady, node: pool-1}
      - {event: untainted, node: pool-1, name: node.cilium.io/agent-not-ready, by: cloud}
      - {event: podReady, node: pool-1}
