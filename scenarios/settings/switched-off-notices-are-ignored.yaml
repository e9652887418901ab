version: 1
name: switched-off-notices-are-ignored
description: In IMDS mode, each kind of notice is ignored when its own switch is off.
labels: [core, targeting]
handler:
  mode: imds
  values: {enableSpotInterruptionDraining: false, enableASGLifecycleDraining: false}
nodeGroups:
  - {name: spot, count: 2, terminateHook: {}}
steps:
  - spotInterruption: {node: spot-0, alone: true}
  - rebalanceRecommendation: {node: spot-0}
  - scaleIn: {node: spot-0}
  - scheduledMaintenance: {node: spot-1}
expect:
  - untouched: {node: spot-0}
  - cordoned: {node: spot-1, within: 5s}
timeout: 20s
