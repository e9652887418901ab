version: 1
name: every-step
description: Each step leaves its mark in the history.
handler: {mode: queue}
nodeGroups:
  - {name: spot, count: 3, type: standalone}
  - {name: steady, count: 4, capacityType: on-demand, managedTag: false}
  - {name: eks, type: managed, managedTag: false, launchTemplate: {version: 1}, terminateDelay: 1s}
karpenter:
  resources:
    - &pool
      apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: pool}
      spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}}}
workloads:
  - {name: web, replicas: 0}
  - {name: db, startOn: [steady-2]}
steps:
  - fault: {call: ec2, effect: delay, delay: 10ms, times: 1}
  - spotInterruption: {node: spot-0, deadline: 10s}
  - rebalanceRecommendation: {node: spot-1}
  - scheduledMaintenance: {node: steady-0}
  - endMaintenance: {node: steady-0}
  - reboot: {node: steady-0}
  - stateChange: {node: spot-2, state: stopping, takes: 10s}
  - scaleIn: {node: steady-1}
  - scaleOut: {group: steady}
  - updateGroup: {group: eks, launchTemplate: {version: 2}}
  - updateKarpenter: {resources: [*pool]}
  - message: {testNotification: direct}
  - expireTokens: {node: steady-0}
  - cordon: {node: steady-2}
  - drain: {node: steady-2}
  - uncordon: {node: steady-2}
  - noCapacity: {capacityType: on-demand, instanceType: m5.large, for: 1s}
  - scaleOut: {group: steady}
  - deleteNode: {node: steady-3}
  - scale: {workload: web, replicas: 1}
  - wait: 1s
  - rollout: {workload: web}
  - await: {happens: {event: messageDeleted, name: testNotification}}
  - killHandler:
  - upgradeHandler:
expect:
  - happens: {event: fault, value: delay}
  - happens: {event: notice, name: spotInterruption, node: spot-0}
  - happens: {event: notice, name: rebalanceRecommendation, node: spot-1}
  - happens: {event: noticeWithdrawn, node: steady-0}
  - happens: {event: poweredOff, node: steady-0}
  - happens: {event: instanceState, name: stopping, node: spot-2}
  - happens: {event: notice, name: termination, node: steady-1}
  - happens: {event: nodeReady, node: steady-4}
  - happens: {event: groupUpdate, value: Successful}
  - happens: {event: cordoned, node: steady-2, by: operator}
  - happens: {event: nodeDeleted, node: steady-3, by: operator}
  - happens: {event: podReady, workload: web, atLeast: 2}
  - happens: {event: handlerKilled}
  - drained: {node: steady-2, by: operator}
  - happens: {event: uncordoned, node: steady-2, by: operator}
  - order: [{event: launchFailed}, {event: nodeReady, node: steady-5}]
