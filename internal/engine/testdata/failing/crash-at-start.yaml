version: 1
name: crash-at-start
description: Heartbeats are a fatal setting in IMDS mode.
handler:
  mode: imds
  values:
    extraEnv: [{name: HEARTBEAT_INTERVAL, value: "30"}]
nodeGroups: [{name: spot}]
expect:
  - untouched: {node: spot-0}
