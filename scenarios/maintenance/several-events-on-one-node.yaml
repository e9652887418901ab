version: 1
name: several-events-on-one-node
description: A node with two events stays closed until both are called off, meets conflicts as it reopens, and keeps the taints of others.
labels: [core, maintenance]
handler:
  mode: imds
  values: {taintNode: true, emitKubernetesEvents: true, enablePrometheusServer: true}
nodeGroups:
  - {name: pool, capacityType: on-demand, type: standalone, taints: [{key: team, value: shop, effect: PreferNoSchedule}, {key: tier, effect: PreferNoSchedule}]}
workloads:
  - {name: app, kind: Pod, replicas: 3, startOn: [pool]}
steps:
  - scheduledMaintenance: {node: pool-0, code: instance-stop}
  - scheduledMaintenance: {node: pool-0, code: instance-reboot}
  - await: {drained: {node: pool-0, within: 12s}}
  - wait: 5s
  - fault: {call: "kubernetes:updateNode", effect: conflict, times: 2}
  - endMaintenance: {node: pool-0, state: canceled}
expect:
  - order: [{event: noticeWithdrawn}, {event: uncordoned}, {event: untainted, name: aws-node-termination-handler/scheduled-maintenance}]
  - happens: {event: kubernetesEvent, name: Uncordon, value: Normal}
  - never: {event: untainted, name: team}
  - never: {event: untainted, name: tier}
  - noticesHandled: {}
  - happens: {event: metric, name: actions_total, attrs: {node_action: uncordon, node_status: success}}
timeout: 15s
