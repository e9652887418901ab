version: 1
name: pods-pile-up-on-the-survivor
description: An evicted pod goes to the node that is left, and stays there after the new node has joined.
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
workloads:
  - {name: web, startOn: [spot]}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - evictedGracefully: {workload: web}
  - happens: {event: podPlaced, workload: web, node: spot-1, times: 2}
  - happens: {event: nodeReady, node: spot-2}
  - never: {event: podPlaced, workload: web, node: spot-2}
