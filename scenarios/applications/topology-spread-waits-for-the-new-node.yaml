version: 1
name: topology-spread-waits-for-the-new-node
description: A required spread with minDomains keeps the evicted pod for the new node.
labels: [applications]
report: https://github.com/aws/aws-node-termination-handler/issues/832
handler: {mode: imds}
nodeGroups:
  - {name: spot, count: 2}
manifests:
  resources:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web, team: shop}}
          spec:
            containers: [{name: web, image: example.com/web:1}]
            topologySpreadConstraints:
              - topologyKey: kubernetes.io/hostname
                maxSkew: 1
                minDomains: 2
                whenUnsatisfiable: DoNotSchedule
                nodeAffinityPolicy: Ignore
                labelSelector: {matchLabels: {app: web}}
workloads:
  - {name: web, startOn: [spot]}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - evictedGracefully: {workload: web}
  - happens: {event: podPlaced, workload: web, node: spot-1, times: 1}
  - happens: {event: podReady, workload: web, node: spot-2}
