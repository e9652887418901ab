version: 1
name: namesake-of-the-handler-is-evicted
description: The handler skips its own pod, and not a pod of the same name in another namespace.
labels: [core, eviction]
handler:
  mode: queue
  values:
    extraEnv: [{name: POD_NAME, value: namesake-0}]
nodeGroups:
  - {name: spot}
workloads:
  - {name: namesake, kind: Pod}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - drained: {node: spot-0, within: 10s}
timeout: 20s
