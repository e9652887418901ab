version: 1
name: each-bad-message-is-counted
description: A poll that fails, or whose only message cannot be understood, counts as an error and leaves the message. One that is merely of no use does not count.
labels: [core, messages, metrics]
handler:
  mode: queue
  values: {enablePrometheusServer: true, sqsMsgVisibilityTimeoutSec: 100, logFormatVersion: 2}
queue: {omit: [stateChange], retention: 30s}
nodeGroups:
  - {name: spot, type: standalone}
steps:
  - message: {testNotification: direct}
  - await: {happens: {event: messageDeleted}}
  - message: {body: not JSON}
  - await: {happens: {event: metric, name: events_error_total, value: "1"}}
  - message: {body: '{"source": "aws.s3", "detail-type": "Object Created"}'}
  - await: {happens: {event: metric, name: events_error_total, value: "2"}}
  - message: {body: '{"source": "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning", "detail": []}'}
  - await: {happens: {event: metric, name: events_error_total, value: "3"}}
  # A different error, since the fourth of one kind is a known crash.
  - fault: {call: "sqs:ReceiveMessage", effect: denied, times: 1}
  - await: {happens: {event: metric, name: events_error_total, value: "4"}}
  - message: {body: '{"source": "aws.ec2", "detail-type": "EC2 Instance Rebalance Recommendation", "detail": []}'}
  - await: {happens: {event: metric, name: events_error_total, value: "5"}}
  - message: {body: '{"source": "aws.ec2", "detail-type": "EC2 Instance State-change Notification", "detail": []}'}
  - await: {happens: {event: metric, name: events_error_total, value: "6"}}
  - message: {body: '{"source": "aws.health", "detail-type": "AWS Health Event", "detail": []}'}
  - await: {happens: {event: metric, name: events_error_total, value: "7"}}
  - fault: {call: "sqs:ReceiveMessage", effect: denied, times: 1}
  - await: {happens: {event: metric, name: events_error_total, value: "8"}}
  - message: {body: '{"source": "aws.autoscaling", "detail-type": "EC2 Instance-terminate Lifecycle Action", "detail": []}'}
  - await: {happens: {event: metric, name: events_error_total, value: "9"}}
  - message: {body: '{"Message": "{\"LifecycleTransition\": \"other\"}"}'}
  - await: {happens: {event: metric, name: events_error_total, value: "10"}}
expect:
  - happens: {event: messageDeleted, times: 1}
  - never: {event: metric, name: events_error_total, valueAtLeast: 11}
  - untouched: {node: spot-0}
timeout: 10s
