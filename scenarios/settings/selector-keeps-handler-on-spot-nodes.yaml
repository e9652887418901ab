version: 1
name: selector-keeps-handler-on-spot-nodes
description: A nested nodeSelector keeps the DaemonSet on spot nodes, tainted ones included.
labels: [core, regressions, targeting]
report: https://github.com/aws/aws-cdk/issues/12368
handler:
  mode: imds
  values:
    nodeSelector: {lifecycle: Ec2Spot}
nodeGroups:
  - name: spot
    labels: {lifecycle: Ec2Spot}
    taints: [{key: spotInstance, value: "true"}]
  - {name: steady, capacityType: on-demand, labels: {lifecycle: OnDemand}}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - handlerRunsOn: {groups: [spot]}
  - cordoned: {node: spot-0, within: 5s}
timeout: 20s
