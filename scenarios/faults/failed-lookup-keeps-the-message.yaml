version: 1
name: failed-lookup-keeps-the-message
description: When EC2 fails past the SDK's retries, the message stays and its next delivery drains the node.
labels: [extended, faults, messages]
handler:
  mode: queue
  values: {sqsMsgVisibilityTimeoutSec: 3}
nodeGroups:
  - {name: spot}
steps:
  - fault: {call: "ec2:DescribeInstances", effect: serverError, times: 4}
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - happens: {event: messageReceived, node: spot-0, atLeast: 2}
  - cordoned: {node: spot-0, within: 12s}
timeout: 20s
