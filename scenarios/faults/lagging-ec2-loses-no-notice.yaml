version: 1
name: lagging-ec2-loses-no-notice
description: A notice for an instance that DescribeInstances does not list yet is kept, and acted on when it comes back.
labels: [extended, faults, messages]
handler:
  mode: queue
  values: {sqsMsgVisibilityTimeoutSec: 3}
nodeGroups:
  - {name: spot}
steps:
  - fault: {call: "ec2:DescribeInstances", effect: notFound, times: 1}
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - happens: {event: fault}
timeout: 12s
knownDefects:
  - id: lagging-ec2-loses-no-notice
    check: noEarlyDelete
    observed: not cordoned
