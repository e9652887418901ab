version: 1
name: failed-reopening-is-reported
description: Labelling a node fails before its drain, and reopening it fails afterwards. Each failure is an event, and conflicts are retried at a pace.
labels: [core, faults, maintenance]
handler:
  mode: imds
  values: {taintNode: true, emitKubernetesEvents: true}
nodeGroups:
  - {name: pool, count: 3, capacityType: on-demand, type: standalone}
steps:
  - fault: {call: "kubernetes:patchNode", effect: denied, node: pool-0, times: 1}
  - fault: {call: "kubernetes:updateNode", effect: conflict, node: pool-1, for: 4s}
  - fault: {call: "kubernetes:updateNode", effect: denied, node: pool-2, times: 1}
  - scheduledMaintenance: {group: pool}
  - await: {drained: {group: pool, within: 12s}}
  - wait: 2s
  - fault: {call: "kubernetes:patchNode", effect: denied, node: pool-0, times: 1}
  - fault: {call: "kubernetes:listNodes", effect: denied}
  - fault: {call: "kubernetes:getNode", effect: denied, node: pool-2, times: 3}
  - endMaintenance: {group: pool, state: canceled}
expect:
  - happens: {event: kubernetesEvent, nodes: [pool-0, pool-2], name: PreDrainError, value: Warning}
  - happens: {event: fault, node: pool-1, value: conflict, atMost: 6}   # one try in 750 ms
  - happens: {event: kubernetesEvent, node: pool-1, name: PreDrain}
  - happens: {event: kubernetesEvent, nodes: [pool-0, pool-2], name: UncordonError, value: Warning}
  - happens: {event: uncordoned, nodes: [pool-0, pool-1, pool-2]}
  - happens: {event: untainted, node: pool-1}
timeout: 20s
