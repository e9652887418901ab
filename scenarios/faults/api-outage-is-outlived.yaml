version: 1
name: api-outage-is-outlived
description: Each kind of notice meets an API server that is down. The handler counts the errors, and drains once it is back.
labels: [core, faults]
handler:
  values:
    taintNode: true
    excludeFromLoadBalancers: true
    enableRebalanceDraining: true
    enablePrometheusServer: true
    extraEnv: [{name: SQS_MSG_VISIBILITY_TIMEOUT_SEC, value: "8"}]
queue: {omit: [stateChange]}
nodeGroups:
  - {name: pool, count: 4, joinDelay: 0s, terminateHook: {timeout: 20s}}
workloads:
  - {name: app, kind: Pod, replicas: 4, startOn: [pool]}
steps:
  - fault: {call: kubernetes, effect: denied, for: 7s}
  - spotInterruption: {node: pool-0, alone: true, deadline: 25s}
  - rebalanceRecommendation: {node: pool-1}
  - scheduledMaintenance: {node: pool-2}
  - scaleIn: {node: pool-3}
expect:
  - drained: {nodes: &all [pool-0, pool-1, pool-2, pool-3], within: 20s}
  # No taint is asked for: if the outage ends in mid-attempt, the drain rightly goes on without it.
  - happens: {event: labelled, nodes: *all, name: node.kubernetes.io/exclude-from-external-load-balancers}
  - {mode: imds, happens: {event: metric, nodes: *all, name: actions_total, attrs: {node_action: pre-drain, node_status: error}}}
  - {mode: imds, happens: {event: metric, nodes: *all, name: actions_total, attrs: {node_action: cordon-and-drain, node_status: error}}}
  - {mode: queue, happens: {event: hookCompleted, node: pool-3, value: CONTINUE, times: 1}}
timeout: 20s
