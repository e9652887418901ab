version: 1
name: api-server-outage-is-outlived
description: A notice that arrives while the API server is unreachable is acted on once it is back.
labels: [extended, faults]
handler:
  values: {sqsMsgVisibilityTimeoutSec: 4}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0]}
steps:
  - fault: {call: kubernetes, effect: serverError, for: 6s}
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - order: [{event: fault}, {event: cordoned}]
  - drained: {node: spot-0, within: 20s}
timeout: 25s
