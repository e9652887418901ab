version: 1
name: lost-metadata-connection-is-tried-again
description: A poll whose connection is lost twice succeeds on its third try, so no error is reported and the node is drained.
labels: [core, faults]
handler:
  mode: imds
  values: {emitKubernetesEvents: true}
nodeGroups:
  - {name: spot, type: standalone}
steps:
  - fault: {call: "imds:spot", effect: reset, times: 2}
  - spotInterruption: {node: spot-0, alone: true, deadline: 20s}
expect:
  - happens: {event: fault, times: 2}
  # A poll's 2 s, two random pauses of up to 3 s and 9 s, and a dispatch.
  - drained: {node: spot-0, within: 17s}
  - never: {event: kubernetesEvent, name: MonitorError}
timeout: 20s
