version: 1
name: vital-calls-fail-for-good
description: Where a call that a drain needs fails for good, the handler finishes nothing, says so, and drains the other nodes.
labels: [core, faults]
handler:
  values: {emitKubernetesEvents: true, enableOutOfServiceTaint: true, enablePrometheusServer: true, extraEnv: [{name: WORKERS, value: "2"}]}
nodeGroups:
  - {name: stuck, count: 3, capacityType: on-demand, type: standalone, gracefulShutdown: false}
  - {name: spot, type: standalone}
workloads:
  - {name: held, kind: Pod, replicas: 3, startOn: [stuck]}
  - {name: app, kind: Pod, startOn: [spot]}
queue: {omit: [stateChange], retention: 60s}
steps:
  - fault: {call: "kubernetes:patchNode", effect: denied, node: stuck-0}
  - fault: {call: "kubernetes:listPods", effect: denied, node: stuck-1}
  - fault: {call: "kubernetes:evictPod", effect: denied, node: stuck-2}
  - scheduledMaintenance: {group: stuck, code: system-maintenance}
  - await: {happens: {event: kubernetesEvent, nodes: [stuck-0, stuck-1, stuck-2], name: CordonAndDrainError, value: Warning}}
  - spotInterruption: {node: spot-0, alone: true, deadline: 15s}
  - await: {drained: {node: spot-0, within: 10s}}
  - stateChange: {group: stuck, state: shutting-down}
expect:
  - never: {event: evicted, group: stuck}
  - never: {event: tainted, group: stuck, name: node.kubernetes.io/out-of-service}
  - never: {event: kubernetesEvent, group: stuck, name: CordonAndDrain}
  - {mode: queue, never: {event: messageDeleted, group: stuck, until: {event: poweredOff, group: stuck}}}
  - happens: {event: metric, name: actions_total, attrs: {node_action: cordon-and-drain, node_status: error}}
timeout: 15s
