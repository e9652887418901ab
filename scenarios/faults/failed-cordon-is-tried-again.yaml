version: 1
name: failed-cordon-is-tried-again
description: With cordonOnly, a cordon that fails is reported and tried again, and a node that cannot be looked up does not stop it.
labels: [core, faults, settings]
handler:
  mode: imds
  values: {cordonOnly: true, taintNode: true, emitKubernetesEvents: true, enablePrometheusServer: true, enableOutOfServiceTaint: true}
nodeGroups:
  - {name: spot, count: 2, type: standalone}
steps:
  - fault: {call: "kubernetes:patchNode", effect: denied, node: spot-0, times: 1}
  - fault: {call: "kubernetes:listNodes", effect: denied}
  - fault: {call: "kubernetes:getNode", effect: serverError, node: spot-1, times: 3}
  - spotInterruption: {group: spot, alone: true, deadline: 15s}
expect:
  - cordoned: {group: spot, within: 10s}
  - order: [{event: kubernetesEvent, node: spot-0, name: CordonError, value: Warning}, {event: kubernetesEvent, node: spot-0, name: Cordon, value: Normal}]
  - happens: {event: metric, group: spot, name: actions_total, value: "1", attrs: {node_action: cordon, node_status: success}}
  - happens: {event: tainted, group: spot, name: aws-node-termination-handler/spot-itn, times: 2}
  - never: {event: tainted, name: node.kubernetes.io/out-of-service}
timeout: 15s
