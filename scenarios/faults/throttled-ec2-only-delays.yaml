version: 1
name: throttled-ec2-only-delays
description: While EC2 throttles DescribeInstances, a burst of notices is delayed, and still handled well inside the two minutes.
labels: [regressions, faults, bursts]
report: https://github.com/aws/aws-node-termination-handler/issues/494
handler:
  mode: queue
nodeGroups:
  - {name: spot, count: 5}
steps:
  - fault: {call: "ec2:DescribeInstances", effect: throttle, for: 10s}
  - spotInterruption: {group: spot, alone: true}
expect:
  - happens: {event: fault}
  - cordoned: {group: spot, within: 45s}
timeout: 50s
