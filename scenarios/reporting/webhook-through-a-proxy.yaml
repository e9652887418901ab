# Covers the handler's own test/e2e: webhook-http-proxy-test.
version: 1
name: webhook-through-a-proxy
description: With webhookProxy, the webhook goes through the proxy.
labels: [core, upstream, webhooks]
handler:
  mode: imds
  values: {webhookURL: "http://hooks.example.com/drain", webhookProxy: "http://proxy.example.com:3128"}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0]}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - drained: {node: spot-0, within: 10s}
  - happens: {event: webhook, value: proxy, contains: Instance Interruption}
  - never: {event: webhook, value: direct}
timeout: 20s
