version: 1
name: duplicate-message-drains-once
description: A notice that SQS delivers three times leads to one drain and one webhook.
labels: [core, messages, concurrency]
handler:
  mode: queue
  values: {webhookURL: "https://hooks.example.com/drain"}
queue: {duplicates: 2, omit: [stateChange], retention: 10s}
nodeGroups:
  - {name: spot, count: 2, joinDelay: 0s, healthCheckDelay: 0s}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 2s}
steps:
  - spotInterruption: {node: spot-0, deadline: 10s, alone: true}
expect:
  - drained: {node: spot-0, within: 10s}
  - happens: {event: call, name: "kubernetes:evictPod", times: 1}
  - happens: {event: webhook, times: 1}
timeout: 20s
