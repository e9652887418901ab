version: 1
name: as-good-after-many-failures
description: A handler whose drain has failed more often than it has workers, and whose token has expired again and again, still drains at once.
labels: [core, long, faults, tokens]
handler:
  mode: imds
nodeGroups:
  - {name: spot, type: standalone, imdsTokens: required}
workloads:
  - {name: app, kind: Pod, startOn: [spot]}
steps:
  - fault: {call: "kubernetes:patchNode", effect: denied, for: 60s}
  - scheduledMaintenance: {node: spot-0, code: system-maintenance}
  - await: {happens: {event: fault, atLeast: 15}}
  - endMaintenance: {node: spot-0, state: canceled}
  - wait: 60s
  - expireTokens: {node: spot-0}
  - wait: 60s
  - expireTokens: {node: spot-0}
  - wait: 60s
  - spotInterruption: {node: spot-0, alone: true, deadline: 10s}
expect:
  - happens: {event: evicted, within: 4s, since: {event: notice, name: spotInterruption}}
  - evictedGracefully: {workload: app}
  - happens: {event: call, name: "imds:token", atLeast: 3, atMost: 20}
  - happens: {event: handlerStarted, times: 1}
timeout: 60s
