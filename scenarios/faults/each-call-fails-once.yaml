version: 1
name: each-call-fails-once
description: Each node meets one failure of another call, and is drained all the same.
labels: [core, faults]
handler:
  values:
    taintNode: true
    excludeFromLoadBalancers: true
    emitKubernetesEvents: true
    webhookURL: https://hooks.example.com/drain
    extraEnv: [{name: SQS_MSG_VISIBILITY_TIMEOUT_SEC, value: "8"}]
queue: {omit: [stateChange]}
nodeGroups:
  - {name: spot, count: 6, type: standalone}
workloads:
  - {name: app, kind: Pod, replicas: 6, startOn: [spot], shutdown: 1s}
  - {name: agent, kind: DaemonSet}
steps:
  - fault: {call: "kubernetes:listNodes", effect: serverError, times: 1}
  - fault: {call: "kubernetes:getDaemonSet", effect: serverError, times: 1}
  - fault: {call: "kubernetes:writeEvent", effect: serverError, times: 1}
  - fault: {call: "webhook:post", effect: serverError, times: 1}
  - fault: {call: "kubernetes:updateNode", effect: conflict, node: spot-0, times: 1}
  - fault: {call: "kubernetes:patchNode", effect: serverError, node: spot-1, times: 1}
  - fault: {call: "kubernetes:listPods", effect: serverError, node: spot-2, times: 3}
  - fault: {call: "kubernetes:evictPod", effect: serverError, node: spot-3, times: 1}
  - fault: {call: "kubernetes:getPod", effect: serverError, node: spot-4, times: 1}
  - fault: {call: "kubernetes:patchNode", effect: reset, node: spot-5, times: 2}
  - spotInterruption: {group: spot, alone: true, deadline: 120s}
expect:
  - drained: {group: spot, within: 90s}
  - evictedGracefully: {workload: app}
  - happens: {event: tainted, group: spot, name: aws-node-termination-handler/spot-itn, times: 6}
  - noticesHandled: {}
timeout: 90s
