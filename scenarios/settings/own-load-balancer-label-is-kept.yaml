version: 1
name: own-load-balancer-label-is-kept
description: A node that its owner has already taken out of load balancers keeps the owner's value for that label.
labels: [core]
handler:
  mode: queue
  values: {excludeFromLoadBalancers: true}
nodeGroups:
  - name: spot
    labels: {node.kubernetes.io/exclude-from-external-load-balancers: ours}
    joinDelay: 0s
    healthCheckDelay: 0s
steps:
  - spotInterruption: {node: spot-0, deadline: 6s, alone: true}
expect:
  - cordoned: {node: spot-0, within: 5s}
  - never: {event: labelled}
timeout: 20s
