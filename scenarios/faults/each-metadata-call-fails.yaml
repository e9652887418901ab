version: 1
name: each-metadata-call-fails
description: With no token and no details of its instance for good, and a failed poll of each kind, the handler still drains on each notice.
labels: [core, faults, tokens]
handler:
  mode: imds
  values: {enableRebalanceDraining: true, enablePrometheusServer: true, emitKubernetesEvents: true, logFormatVersion: 2, jsonLogging: true, logLevel: debug}
nodeGroups:
  - {name: pool, count: 4, terminateHook: {timeout: 30s}}
workloads:
  - {name: app, kind: Pod, replicas: 4, startOn: [pool]}
steps:
  - fault: {call: "imds:token", effect: denied}
  - fault: {call: "imds:other", effect: serverError}
  - killHandler: {graceful: true}
  - await: {happens: {event: fault, group: pool, name: "imds:other"}}
  - fault: {call: "imds:spot", effect: serverError, node: pool-0, times: 2}
  - fault: {call: "imds:rebalance", effect: throttle, node: pool-1, times: 2}
  - fault: {call: "imds:maintenance", effect: serverError, node: pool-2, times: 2}
  - fault: {call: "imds:lifecycle", effect: serverError, node: pool-3, times: 2}
  - spotInterruption: {node: pool-0, alone: true, deadline: 25s}
  - rebalanceRecommendation: {node: pool-1}
  - scheduledMaintenance: {node: pool-2, code: instance-stop}
  - scaleIn: {node: pool-3}
expect:
  - drained: {group: pool, within: 22s}
  - happens: {event: kubernetesEvent, nodes: &all [pool-0, pool-1, pool-2, pool-3], name: MonitorError, value: Warning}
  - happens: {event: metric, nodes: *all, name: events_error_total, valueAtLeast: 1}
timeout: 25s
