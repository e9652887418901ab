version: 1
name: cancelled-drain-puts-no-node-out-of-service
description: Maintenance is called off in the middle of its drain. The node reopens, and the pods that it takes are left alone.
labels: [core, maintenance]
handler:
  mode: imds
  values: {enableOutOfServiceTaint: true}
nodeGroups:
  - {name: pool, capacityType: on-demand, type: standalone}
workloads:
  - {name: web, startOn: [pool-0], shutdown: 10s, pdb: {maxUnavailable: 1}}
steps:
  - scheduledMaintenance: {node: pool-0, code: system-maintenance}
  - await: {happens: {event: evicted}}
  - endMaintenance: {node: pool-0, state: canceled}
  - await: {happens: {event: podGone}}
  - wait: 3s
expect:
  - happens: {event: uncordoned}
  - never: {event: tainted, name: node.kubernetes.io/out-of-service}
knownDefects:
  - {id: cancelled-drain-puts-no-node-out-of-service, check: never, observed: happened 1 time}
  - {id: cancelled-drain-puts-no-node-out-of-service}
timeout: 15s
