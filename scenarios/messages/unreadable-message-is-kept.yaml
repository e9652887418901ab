version: 1
name: unreadable-message-is-kept
description: A message that is not JSON stays in the queue, and does not hold up the notice behind it.
labels: [core, messages]
handler:
  mode: queue
nodeGroups:
  - {name: spot, joinDelay: 0s, healthCheckDelay: 0s}
queue: {delay: 1s, retention: 8s}
steps:
  - message: {body: this is not JSON}
  - spotInterruption: {node: spot-0, deadline: 8s, alone: true}
expect:
  - cordoned: {node: spot-0, within: 7s}
  - happens: {event: messageReceived, name: rawMessage}
  - never: {event: messageDeleted, name: rawMessage}
timeout: 20s
