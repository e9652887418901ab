version: 1
name: lifecycle-state-drains-once
description: A target lifecycle state that stays Terminated leads to one drain, not to one for every poll.
labels: [regressions, hooks]
report: https://github.com/aws/aws-node-termination-handler/issues/1100
handler:
  mode: imds
  values: {webhookURL: "https://hooks.example.com/drain"}
nodeGroups:
  - {name: pool, terminateHook: {}}
steps:
  - scaleIn: {node: pool-0}
  - await: {cordoned: {node: pool-0, within: 6s}}
  - wait: 4s
expect:
  - happens: {event: webhook, times: 1}
knownDefects:
  - id: lifecycle-state-drains-once
    check: happens
    observed: times
timeout: 20s
