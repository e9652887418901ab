version: 1
name: queue-mode-never-asks-imds
description: In queue mode the handler does not use IMDS, which its pod may be unable to reach.
labels: [core, regressions, tokens]
report: https://github.com/aws/aws-node-termination-handler/issues/732
handler:
  mode: queue
nodeGroups:
  - {name: spot, joinDelay: 0s, healthCheckDelay: 0s}
steps:
  - fault: {call: imds, effect: denied}
  - spotInterruption: {node: spot-0, deadline: 6s, alone: true}
expect:
  - cordoned: {node: spot-0, within: 5s}
  - never: {event: call, name: "imds:token"}
  - never: {event: call, name: "imds:other"}
  - never: {event: fault}
timeout: 20s
