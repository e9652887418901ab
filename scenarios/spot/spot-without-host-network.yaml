# Covers the handler's own test/e2e: spot-interruption-test-host-networking-off.
version: 1
name: spot-without-host-network
description: The DaemonSet drains from the pod network too.
labels: [upstream]
handler:
  mode: imds
  values: {useHostNetwork: false, taintNode: true}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0]}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - happens: {event: tainted, node: spot-0, name: aws-node-termination-handler/spot-itn}
  - drained: {node: spot-0, within: 10s}
timeout: 20s
