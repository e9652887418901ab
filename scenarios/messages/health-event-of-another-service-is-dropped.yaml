version: 1
name: health-event-of-another-service-is-dropped
description: An AWS Health event that is not a scheduled change to EC2 is deleted, even if it names one of our instances.
labels: [regressions, messages]
report: https://github.com/aws/aws-node-termination-handler/issues/550
handler:
  mode: queue
nodeGroups:
  - {name: pool, instanceIds: [i-0123456789abcdef0]}
steps:
  - message:
      body: >-
        {"id": "1", "source": "aws.health", "detail-type": "AWS Health Event", "detail": {"service": "RDS",
        "eventTypeCategory": "scheduledChange", "affectedEntities": [{"entityValue": "i-0123456789abcdef0"}]}}
  - message:
      body: >-
        {"id": "2", "source": "aws.health", "detail-type": "AWS Health Event", "detail": {"service": "EC2",
        "eventTypeCategory": "accountNotification", "affectedEntities": [{"entityValue": "i-0123456789abcdef0"}]}}
expect:
  - happens: {event: messageDeleted, times: 2, within: 8s}
  - untouched: {group: pool}
timeout: 20s
