version: 1
name: expired-token-is-renewed
description: When its token stops working, the handler gets another and misses no notice.
labels: [extended, tokens]
handler:
  mode: imds
nodeGroups:
  - {name: spot, type: standalone, imdsTokens: required}
steps:
  - expireTokens: {node: spot-0}
  - spotInterruption: {node: spot-0, deadline: 8s, alone: true}
expect:
  - order: [{event: call, status: 401}, {event: call, name: "imds:token", last: true}]
  - cordoned: {node: spot-0, within: 7s}
timeout: 20s
