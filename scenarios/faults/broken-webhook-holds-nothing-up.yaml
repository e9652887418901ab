version: 1
name: broken-webhook-holds-nothing-up
description: A webhook that fails does not keep the hook from being completed.
labels: [extended, faults, webhooks]
handler:
  mode: queue
  values: {webhookURL: "https://hooks.example.com/drain"}
nodeGroups:
  - {name: pool, terminateHook: {}}
steps:
  - fault: {call: webhook, effect: reset}
  - scaleIn: {node: pool-0}
expect:
  - order: [{event: fault}, {event: hookCompleted}]
timeout: 20s
