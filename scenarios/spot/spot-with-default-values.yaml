# Covers the handler's own test/e2e: spot-interruption-sqs-test.
version: 1
name: spot-with-default-values
description: With the chart's defaults, a spot notice means one cordon and one drain, and no taint, label or event.
labels: [upstream, latency]
queue: {omit: [stateChange]}
nodeGroups:
  - {name: spot, type: standalone, count: 2}
workloads:
  - {name: web, startOn: [spot-0], shutdown: 1s}
steps:
  - spotInterruption: {node: spot-0, deadline: 10s, alone: true}
expect:
  - cordoned: {node: spot-0, within: 4s}
    mode: imds
  - cordoned: {node: spot-0, within: 2s}
    mode: queue
  - drained: {node: spot-0, within: 10s}
  - happens: {event: messageDeleted, node: spot-0, times: 1, within: 12s}
  - never: {event: tainted}
  - never: {event: labelled}
  - never: {event: kubernetesEvent}
  - never: {event: call, name: "kubernetes:listNodes", since: {event: podGone, workload: web}}
timeout: 20s
