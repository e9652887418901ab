version: 1
name: refused-taint-still-drains
description: A doomed node is drained in time although its taint is refused for good, whatever the notice.
labels: [core, regressions, faults]
report: https://github.com/aws/aws-node-termination-handler/issues/1284
handler:
  values: {taintNode: true, emitKubernetesEvents: true}
queue: {omit: [stateChange]}
nodeGroups:
  - {name: doomed, count: 3, terminateHook: {timeout: 30s}}
workloads:
  - {name: app, kind: Pod, replicas: 3, startOn: [doomed], shutdown: 1s}
steps:
  - fault: {call: "kubernetes:updateNode", effect: denied}
  - spotInterruption: {node: doomed-0, deadline: 25s, alone: true}
  - scheduledMaintenance: {node: doomed-1}
  - scaleIn: {node: doomed-2}
expect:
  - drained: {group: doomed, within: 20s}
  - evictedGracefully: {workload: app}
  - {mode: imds, happens: {event: kubernetesEvent, group: doomed, name: PreDrainError, value: Warning}}
timeout: 25s
