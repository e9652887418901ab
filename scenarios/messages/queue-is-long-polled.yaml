version: 1
name: queue-is-long-polled
description: The handler long-polls for full batches, and hides each message for as long as its setting says.
labels: [core, messages, latency]
handler:
  mode: queue
  values: {sqsMsgVisibilityTimeoutSec: 45}
nodeGroups:
  - {name: spot}
steps:
  - wait: 5s
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - happens: {event: call, name: "sqs:ReceiveMessage", contains: wait=20 visibility=45 max=10}
  - cordoned: {node: spot-0, within: 2s}
timeout: 20s
