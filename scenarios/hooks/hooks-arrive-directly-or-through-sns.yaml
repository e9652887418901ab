version: 1
name: hooks-arrive-directly-or-through-sns
description: A terminate hook that bypasses EventBridge is handled in either of its two shapes.
labels: [core, hooks, messages]
handler:
  mode: queue
nodeGroups:
  - {name: direct, count: 2, terminateHook: {via: direct}}
  - {name: sns, terminateHook: {via: sns}}
steps:
  - scaleIn: {nodes: [direct-0, direct-1, sns-0], as: leaving}
expect:
  - cordoned: {node: leaving, within: 7s}
  - happens: {event: hookCompleted, node: leaving, value: CONTINUE, within: 12s}
  - happens: {event: messageDeleted, node: leaving, name: termination}
timeout: 20s
