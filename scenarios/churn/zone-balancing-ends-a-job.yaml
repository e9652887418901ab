version: 1
name: zone-balancing-ends-a-job
description: When capacity returns to a zone, a managed group moves a healthy node there, and EKS evicts the job that was running on it.
labels: [churn, groups]
report: https://github.com/aws/containers-roadmap/issues/1453
handler:
  mode: none
nodeGroups:
  - {name: jobs, type: managed, zones: [eu-west-2a, eu-west-2b]}
workloads:
  - {name: report, kind: Job}
steps:
  - noCapacity: {zone: eu-west-2b, for: 90s}
  - scaleOut: {group: jobs}
expect:
  - happens: {event: instanceLaunched, node: jobs-1, attrs: {zone: eu-west-2a}}
  - order:
      - {event: launchFailed, attrs: {zone: eu-west-2b}}
      - {event: instanceLaunched, node: jobs-2, attrs: {zone: eu-west-2b}}
      - {event: evicted, workload: report, node: jobs-0, by: eks}
  - happens: {event: instanceLaunched, times: 3}
