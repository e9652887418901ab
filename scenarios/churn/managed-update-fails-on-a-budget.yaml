version: 1
name: managed-update-fails-on-a-budget
description: A budget that allows nothing fails an update with PodEvictionFailure, and the pod stays.
labels: [churn, managed]
handler:
  mode: none
nodeGroups:
  - name: apps
    type: managed
    launchTemplate: {version: 1}
    drainTimeout: 3s
    terminateDelay: 1s
workloads:
  - name: web
    pdb: {maxUnavailable: 0}
steps:
  - updateGroup: {group: apps, launchTemplate: {version: 2}}
expect:
  - happens: {event: evictionRefused, workload: web, status: 429, by: eks}
  - happens: {event: groupUpdate, name: apps, value: Failed, contains: PodEvictionFailure}
  - notEvicted: {workload: web}
  - never: {event: poweredOff}
