version: 1
name: failed-cordon-evicts-nothing
description: When the cordon is refused, no pod is evicted until a later attempt has cordoned the node.
labels: [extended, faults, order]
handler:
  values: {sqsMsgVisibilityTimeoutSec: 3}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0]}
steps:
  - fault: {call: "kubernetes:patchNode", effect: denied, times: 1}
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - order: [{event: fault}, {event: cordoned}, {event: evicted}]
  - drained: {node: spot-0, within: 15s}
timeout: 20s
