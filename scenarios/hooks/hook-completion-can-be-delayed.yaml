version: 1
name: hook-completion-can-be-delayed
description: completeLifecycleActionDelaySeconds holds the hook that long after the drain.
labels: [core, hooks]
handler:
  mode: queue
  values: {completeLifecycleActionDelaySeconds: 6}
nodeGroups:
  - {name: pool, terminateHook: {}}
steps:
  - scaleIn: {node: pool-0}
  - wait: 5s
expect:
  - never: {event: hookCompleted, until: {event: stepEnded, name: wait}}
  - happens: {event: hookCompleted, node: pool-0, within: 12s}
timeout: 20s
