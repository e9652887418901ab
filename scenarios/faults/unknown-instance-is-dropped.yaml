version: 1
name: unknown-instance-is-dropped
description: A notice for an instance that EC2 says it does not know is deleted, and nothing is drained. The handler takes that answer as final.
labels: [extended, faults, messages]
handler:
  mode: queue
queue: {omit: [stateChange]}
nodeGroups:
  - {name: spot}
steps:
  - fault: {call: "ec2:DescribeInstances", effect: notFound, times: 1}
  - rebalanceRecommendation: {node: spot-0}
expect:
  - happens: {event: messageDeleted, within: 6s}
  - untouched: {node: spot-0}
timeout: 12s
