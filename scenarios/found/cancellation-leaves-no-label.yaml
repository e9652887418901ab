version: 1
name: cancellation-leaves-no-label
description: Cancelled maintenance leaves no label behind, whatever the event's code.
labels: [extended]
handler:
  mode: imds
  values: {excludeFromLoadBalancers: true}
nodeGroups:
  - {name: pool, capacityType: on-demand}
steps:
  - scheduledMaintenance: {node: pool-0, code: system-maintenance}
  - await: {cordoned: {node: pool-0, within: 6s}}
  - endMaintenance: {node: pool-0}
expect:
  - noticesHandled: {}
knownDefects:
  - check: noticesHandled
    observed: did not lose the label node.kubernetes.io/exclude-from-external-load-balancers
    why: The handler removes the load balancer label only if its value is not the handler's own, so the node takes no traffic again.
timeout: 10s
