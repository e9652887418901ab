version: 1
name: lesser-calls-fail-for-good
description: No drain depends on listing nodes, writing events or posting the webhook.
labels: [core, faults]
handler:
  values: {taintNode: true, emitKubernetesEvents: true, enableOutOfServiceTaint: true, webhookURL: "https://hooks.example.com/drain"}
queue: {omit: [stateChange]}
nodeGroups:
  - {name: pool, count: 2, terminateHook: {timeout: 30s}}
workloads:
  - {name: app, kind: Pod, replicas: 2, startOn: [pool], shutdown: 1s}
steps:
  - fault: {call: "kubernetes:listNodes", effect: denied}
  - fault: {call: "kubernetes:writeEvent", effect: denied}
  - fault: {call: "webhook:post", effect: reset}
  - spotInterruption: {node: pool-0, alone: true, deadline: 20s}
  - scheduledMaintenance: {node: pool-1, code: instance-retirement}
expect:
  - drained: {group: pool, within: 12s}
  - evictedGracefully: {workload: app}
  - order:
      - {event: podGone, node: pool-0}
      - {event: tainted, node: pool-0, name: node.kubernetes.io/out-of-service, value: nodeshutdown, attrs: {effect: NoExecute}}
  - {mode: queue, happens: {event: messageDeleted, group: pool}}
timeout: 20s
