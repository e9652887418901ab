version: 1
name: soak
description: For half an hour an Auto Scaling group and a Karpenter pool lose nodes, and every notice is handled.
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
        limits: {nodes: 12}
        disruption: {consolidateAfter: Never}
nodeGroups:
  - name: spot
    count: 6
    terminateHook: {timeout: 120s}
churn:
  groups: [spot, pool]
  launchEvery: 10s
  removeEvery: 15s
  interruptEvery: 15s
  deadline: 45s
workloads:
  - {name: web, replicas: 12, shutdown: 1s}
  - {name: batch, replicas: 3, shutdown: 1s, onePerNode: true, nodeSelector: {karpenter.sh/nodepool: pool}}
steps:
  - wait: 30m
expect:
  - noticesHandled: {}
