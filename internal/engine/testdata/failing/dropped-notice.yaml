version: 1
name: dropped-notice
handler: {mode: queue}
nodeGroups: [{name: pool, count: 2}]
steps:
  - scheduledMaintenance: {group: pool, oneEvent: true}
expect:
  - noticesHandled:
timeout: 10s
