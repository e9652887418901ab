version: 1
name: cancellation-restores-load-balancing
description: When maintenance is cancelled, the label that took the node out of its load balancers is removed too.
labels: [extended]
handler:
  mode: imds
  values: {excludeFromLoadBalancers: true}
nodeGroups:
  - {name: pool, capacityType: on-demand}
steps:
  - scheduledMaintenance: {node: pool-0}
  - await: {cordoned: {node: pool-0, within: 6s}}
  - endMaintenance: {node: pool-0, state: canceled}
  - await: {happens: {event: uncordoned}}
expect:
  - happens: {event: unlabelled, node: pool-0, name: node.kubernetes.io/exclude-from-external-load-balancers}
    id: unlabelled
knownDefects:
  - id: cancellation-restores-load-balancing
    check: unlabelled
    observed: never happened
timeout: 10s
