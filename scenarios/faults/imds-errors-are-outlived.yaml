version: 1
name: imds-errors-are-outlived
description: Three failed polls do not end the handler, and the notice is acted on afterwards.
labels: [extended, faults]
handler:
  mode: imds
nodeGroups:
  - {name: spot, type: standalone}
steps:
  - fault: {call: "imds:spot", effect: serverError, times: 3}
  - spotInterruption: {node: spot-0, deadline: 13s, alone: true}
expect:
  - happens: {event: fault, times: 3}
  - cordoned: {node: spot-0, within: 12s}
timeout: 20s
