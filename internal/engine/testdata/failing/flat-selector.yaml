version: 1
name: flat-selector
description: Helm ignores a flat dotted key, so the DaemonSet lands on every node.
handler:
  mode: imds
  values: {nodeSelector.lifecycle: Ec2Spot}
nodeGroups:
  - {name: spot, labels: {lifecycle: Ec2Spot}}
  - {name: steady, capacityType: on-demand}
expect:
  - handlerRunsOn: {groups: [spot]}
