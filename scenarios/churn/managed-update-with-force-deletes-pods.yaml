version: 1
name: managed-update-with-force-deletes-pods
description: With force, EKS deletes the pod that a budget protects, and the update succeeds.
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
  - updateGroup: {group: apps, launchTemplate: {version: 2}, force: true}
expect:
  - happens: {event: evictionRefused, workload: web, status: 429, by: eks}
  - happens: {event: podDeleted, workload: web, name: delete, by: eks}
  - happens: {event: groupUpdate, name: apps, value: Successful}
  - happens: {event: podReady, workload: web, node: apps-1}
