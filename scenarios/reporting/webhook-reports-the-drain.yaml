# Covers the handler's own test/e2e: webhook-test.
version: 1
name: webhook-reports-the-drain
description: After the drain, one webhook carries the template's fields and the headers.
labels: [core, upstream, webhooks]
handler:
  values:
    webhookURL: https://hooks.example.com/drain
    webhookHeaders: '{"X-Team": "payments"}'
    webhookTemplate: '{"kind": "{{ .Kind }}", "type": "{{ .InstanceType }}", "pods": "{{ .Pods | sortAlpha | join "," }}"}'
    logFormatVersion: 2
queue: {omit: [stateChange]}
nodeGroups:
  - {name: spot, count: 2, joinDelay: 0s, healthCheckDelay: 0s}
workloads:
  - {name: app, kind: Pod, startOn: [spot-0], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0, deadline: 10s, alone: true}
expect:
  - happens: {event: webhook, contains: '{"kind": "SPOT_ITN", "type": "m5.large", "pods": "app-0', attrs: {X-Team: payments}, times: 1}
  - order: [{event: podGone, workload: app}, {event: webhook}, {event: messageDeleted}]
timeout: 20s
