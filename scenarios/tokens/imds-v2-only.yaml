# Covers the handler's own test/e2e: imds-v2-test.
version: 1
name: imds-v2-only
description: Where IMDS requires tokens, the handler gets one and keeps using it.
labels: [upstream, tokens]
handler:
  mode: imds
nodeGroups:
  - {name: spot, type: standalone, count: 2, imdsTokens: required}
workloads:
  - {name: web, startOn: [spot-0]}
steps:
  - spotInterruption: {node: spot-0, deadline: 10s, alone: true}
expect:
  - drained: {node: spot-0, within: 10s}
  - never: {event: call, status: 401}
  - never: {event: call, name: "imds:token", since: {event: ready}}
timeout: 20s
