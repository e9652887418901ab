version: 1
name: steady-churn
description: Amid seeded launches, removals and interruptions, every notice is handled and the budget holds.
labels: [churn]
nodeGroups:
  - name: spot
    count: 3
    terminateHook: {timeout: 120s}
  - name: base
    capacityType: on-demand
churn:
  groups: [spot]
  launchEvery: 5s
  removeEvery: 8s
  interruptEvery: 8s
workloads:
  - name: web
    replicas: 4
    startOn: [spot, base]
    shutdown: 1s
    pdb: {maxUnavailable: 2}
steps:
  - await: {happens: {event: cordoned, group: spot, atLeast: 4}}
expect:
  - noticesHandled: {}
  - drained: {group: spot}
  - available: {workload: web, atLeast: 2}
  - untouched: {group: base}
