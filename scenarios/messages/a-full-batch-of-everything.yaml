version: 1
name: a-full-batch-of-everything
description: Notices are handled among more than a batch of messages of every other kind, some with their optional fields absent.
labels: [core, messages]
handler:
  mode: queue
  values:
    logFormatVersion: 2
    emitKubernetesEvents: true
    kubernetesEventsExtraAnnotations: team=payments,tier=gold
    webhookURL: https://hooks.example.com/drain
    webhookHeaders: '{"X-Team": "payments", "X-Tier": "gold"}'
    webhookTemplate: '{"id": "{{ .InstanceID }}", "kind": "{{ .Kind }}", "role": "{{ .NodeLabels.role }}", "group": "{{ .AutoScalingGroupName }}"}'
queue: {omit: [stateChange], retention: 60s}
nodeGroups:
  - {name: bare, count: 2, type: standalone, instanceIds: [i-0000000000000000a, i-0000000000000000b], labels: {role: web}}
  - {name: pool, instanceIds: [i-0000000000000000c], tags: {a: "1", b: "2", c: ""}, labels: {role: db}}
  - {name: idle, type: standalone, instanceIds: [i-0000000000000000d]}
workloads:
  - {name: app, kind: Pod, replicas: 6, startOn: [bare, pool]}
steps:
  - message: {body: '{"source": "aws.ec2", "detail-type": "EC2 AMI State Change", "detail": {}}'}
  - message: {body: '{"source": "aws.autoscaling", "detail-type": "EC2 Instance Launch Successful", "detail": {}}'}
  - message: {body: '{"source": "aws.health", "detail-type": "AWS Health Event", "detail": {"service": "EC2", "eventTypeCategory": "scheduledChange"}}'}
  - message: {body: '{"source": "aws.health", "detail-type": "AWS Health Event", "detail": {"service": "EC2", "eventTypeCategory": "issue", "affectedEntities": [{"entityValue": "i-0000000000000000d"}]}}'}
  - message: {body: '{"source": "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning", "detail": {"instance-id": "i-0fffffffffffffff0"}}'}
  - message: {testNotification: direct}
  - message: {testNotification: sns}
  - message: {testNotification: eventBridge}
  - message: {body: '{"source": "aws.ec2", "detail-type": "EC2 Instance Rebalance Recommendation", "detail": {"instance-id": "not-an-id"}}'}
  - message: {body: '{"source": "aws.health", "detail-type": "AWS Health Event", "detail": {"service": "RDS", "eventTypeCategory": "scheduledChange", "affectedEntities": [{"entityValue": "i-0000000000000000d"}]}}'}
  # This one has no time, and the next names an unknown instance before a known one.
  - message: {body: '{"id": "1", "source": "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning", "detail": {"instance-id": "i-0000000000000000a"}}'}
  - message: {body: '{"id": "2", "source": "aws.health", "detail-type": "AWS Health Event", "detail": {"service": "EC2", "eventTypeCategory": "scheduledChange", "affectedEntities": [{"entityValue": "i-0fffffffffffffff0"}, {"entityValue": "i-0000000000000000b"}]}}'}
  - rebalanceRecommendation: {node: pool-0}
expect:
  - untouched: {node: idle-0}
  - happens: {event: evicted, nodes: [bare-0, bare-1, pool-0], times: 2}
  - happens: {event: messageDeleted, times: 13, within: 18s}
  - happens: {event: messageReceived, times: 13}
  - happens: {event: webhook, contains: '"kind": "SPOT_ITN", "role": "web", "group": ""', attrs: {X-Team: payments, X-Tier: gold}, times: 1}
  - happens: {event: webhook, contains: '"kind": "SCHEDULED_EVENT", "role": "web"', times: 1}
  - happens: {event: webhook, contains: '"kind": "REBALANCE_RECOMMENDATION", "role": "db", "group": "pool"', times: 1}
  - happens: {event: kubernetesEvent, nodes: [bare-0, bare-1, pool-0], name: PostDrain, value: Normal, attrs: {team: payments, tier: gold}}
  - happens: {event: kubernetesEvent, workload: app, name: PodEviction, attrs: {node: "*"}, times: 6}
timeout: 20s
