version: 1
name: managed-launch-message-is-deleted
description: The message of a launch hook that EKS has already completed is deleted, and is not left to expire.
labels: [churn, managed, hooks]
handler:
  mode: queue
queue:
  retention: 30s
nodeGroups:
  - name: apps
    type: managed
    joinDelay: 6s              # so that the node is Ready while the message lasts
steps:
  - scaleOut: {group: apps}
expect:
  - happens: {event: hookCompleted, node: apps-1, name: launch, by: eks}
  - untouched: {group: apps}
  - id: deleted
    never: {event: messageExpired, node: apps-1, name: launch}
knownDefects:
  - id: managed-launch-message-is-deleted
    check: deleted
    observed: messageExpired
