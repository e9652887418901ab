version: 1
name: message-for-absent-node-is-kept
description: By default, a notice for another cluster's instance is left in the queue for whoever owns it.
labels: [core, messages, targeting]
handler:
  mode: queue
queue: {omit: [stateChange], retention: 6s}
nodeGroups:
  - {name: ours}
  - {name: theirs, joins: otherCluster, terminateHook: {timeout: 6s}}
steps:
  - scaleIn: {node: theirs-0}
expect:
  - happens: {event: messageReceived, node: theirs-0}
  - never: {event: messageDeleted}
  - never: {event: hookCompleted}
  - untouched: {group: ours}
timeout: 20s
