version: 1
name: shared-queue-loses-messages
description: Karpenter deletes a lifecycle message that it takes from the handler's queue, so the hook times out with no drain.
labels: [churn, karpenter, hooks]
handler:
  mode: queue
nodeGroups:
  - name: group
    terminateHook: {timeout: 10s}
karpenter:
  interruption: sharedQueue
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
        limits: {nodes: 1}
        disruption: {consolidateAfter: Never}
workloads:
  - name: web
    startOn: [group-0]
steps:
  # On AWS either consumer may get a message. Holding up one of the handler's polls decides it.
  - fault: {call: "sqs:ReceiveMessage", effect: delay, delay: 10s, times: 1}
  - await: {happens: {event: fault}}
  - scaleIn: {node: group-0}
expect:
  - happens: {event: messageDeleted, node: group-0, name: termination, value: handler, by: karpenter}
  - never: {event: messageReceived, name: termination, by: handler}
  - happens: {event: hookTimedOut, node: group-0}
  - happens: {event: poweredOff, node: group-0}
  - never: {event: evicted, workload: web, by: anyone}
