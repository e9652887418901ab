version: 1
name: pools-go-by-weight-limit-and-taint
description: Karpenter fills the heaviest pool to its limit, then the next, and uses a tainted GPU pool only for pods that tolerate it.
labels: [churn, karpenter]
handler:
  mode: none
karpenter:
  resources:
    - apiVersion: karpenter.sh/v1alpha5
      kind: Provisioner
      metadata: {name: first}
      spec: {weight: 50, limits: {resources: {cpu: 2}}}
    - apiVersion: karpenter.sh/v1alpha5
      kind: Provisioner
      metadata: {name: second}
      spec:
        ttlSecondsAfterEmpty: 1
        limits: {resources: {cpu: 2}}
        requirements:
          - {key: topology.kubernetes.io/zone, operator: NotIn, values: [us-east-1a, us-east-1b]}
    - apiVersion: karpenter.sh/v1alpha5
      kind: Provisioner
      metadata: {name: gpu}
      spec:
        weight: 100
        limits: {resources: {nvidia.com/gpu: 1}}
        taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
        requirements:
          - {key: karpenter.k8s.aws/instance-family, operator: In, values: [g4dn, g5]}
workloads:
  - name: web
    requests: {cpu: 1500m}
  - name: extra
    replicas: 0
    requests: {cpu: 1500m}
  - name: model
    requests: {nvidia.com/gpu: "1"}
    tolerations: [{key: nvidia.com/gpu}]
steps:
  - scale: {workload: extra, replicas: 1}
  - await: {happens: {event: podReady, workload: extra, node: second-0}}
  - scale: {workload: extra, replicas: 0}
expect:
  - happens: {event: podReady, workload: web, node: first-0}
  - happens: {event: podReady, workload: model, node: gpu-0}
  - happens: {event: instanceLaunched, node: gpu-0, attrs: {instanceType: g4dn.xlarge, capacityType: on-demand}}
  - happens: {event: instanceLaunched, node: second-0, attrs: {zone: us-east-1c}}
  - happens: {event: disruption, node: second-0, name: Empty}
  - happens: {event: nodeDeleted, node: second-0, by: karpenter}
