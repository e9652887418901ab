version: 1
name: taint-effect-is-honoured
description: TAINT_EFFECT sets the effect of the handler's taint, and the node's own taints and labels stay.
labels: [core]
handler:
  mode: queue
  values:
    taintNode: true
    extraEnv: [{name: TAINT_EFFECT, value: PreferNoSchedule}]
queue: {omit: [stateChange]}
nodeGroups:
  - name: spot
    taints: [{key: dedicated, value: batch}]
    joinDelay: 0s
    healthCheckDelay: 0s
steps:
  - spotInterruption: {node: spot-0, deadline: 6s, alone: true}
expect:
  - happens: {event: tainted, node: spot-0, attrs: {effect: PreferNoSchedule}, times: 1, within: 5s}
  - never: {event: untainted}
  - never: {event: unlabelled}
timeout: 20s
