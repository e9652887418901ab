version: 1
name: sqs-reset-is-retried
description: Connections that SQS resets are retried by the client, and do not count as failed polls.
labels: [regressions, faults]
report: https://github.com/aws/aws-node-termination-handler/issues/717
handler:
  mode: queue
nodeGroups:
  - {name: spot, joinDelay: 0s, healthCheckDelay: 0s}
steps:
  - fault: {call: "sqs:ReceiveMessage", effect: reset, times: 2}
  - await: {happens: {event: fault, times: 2}}
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - cordoned: {node: spot-0, within: 8s}
  - never: {event: log, contains: problem monitoring}
timeout: 30s
