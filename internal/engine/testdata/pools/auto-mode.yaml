version: 1
name: auto-mode
description: An Auto Mode pool has its own keys, and drains its nodes with no queue of the user's.
handler: {mode: none}
karpenter:
  resources:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: pool}
      spec:
        template:
          spec:
            nodeClassRef: {group: eks.amazonaws.com, kind: NodeClass, name: own}
            requirements: [{key: eks.amazonaws.com/instance-family, operator: In, values: [m9g]}]
    - {apiVersion: eks.amazonaws.com/v1, kind: NodeClass, metadata: {name: own}, spec: {role: nodes}}
workloads: [{name: web, nodeSelector: {eks.amazonaws.com/instance-cpu: "4"}}]
steps: [spotInterruption: {node: pool-0}]
expect:
  - happens: {event: nodeJoined, node: pool-0, attrs: {eks.amazonaws.com/compute-type: auto, node.kubernetes.io/instance-type: m9g.xlarge}}
  - drained: {node: pool-0, by: karpenter}
