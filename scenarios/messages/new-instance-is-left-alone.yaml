version: 1
name: new-instance-is-left-alone
description: The state changes of an instance that is starting are deleted, and its node is not touched.
labels: [core, messages, targeting]
handler:
  mode: queue
nodeGroups:
  - {name: pool, joinDelay: 0s}
steps:
  - scaleOut: {group: pool}
  - await: {happens: {event: nodeReady, node: pool-1}}
  - message:
      body: '{"id": "1", "source": "aws.ec2", "detail-type": "EBS Volume Notification", "detail": {}}'
expect:
  - happens: {event: messageDeleted, node: pool-1, name: stateChange}
  - happens: {event: messageDeleted, name: rawMessage}
  - untouched: {group: pool}
timeout: 20s
