version: 1
name: unknown-message-is-no-crash
description: An EventBridge event that arrives wrapped by SNS is skipped or dead-lettered, and the handler lives.
labels: [regressions, messages]
report: https://github.com/aws/aws-node-termination-handler/issues/468
handler:
  mode: queue
  values: {sqsMsgVisibilityTimeoutSec: 1}
queue: {maxReceives: 5}
nodeGroups:
  - {name: spot}
steps:
  - message:
      body: '{"Type": "Notification", "Message": "{\"source\": \"aws.ec2\", \"detail-type\": \"EC2 Instance Rebalance Recommendation\"}"}'
  - await: {happens: {event: messageReceived, atLeast: 4}}
knownDefects:
  - id: unknown-message-is-no-crash
    check: noCrash
    observed: code 2
timeout: 20s
