version: 1
name: bad-instance-id-is-dropped
description: A notice whose instance id is malformed, or unknown to EC2, is deleted, and the handler lives.
labels: [regressions, messages]
report: https://github.com/aws/aws-node-termination-handler/issues/1034
handler:
  mode: queue
nodeGroups:
  - {name: spot}
steps:
  - message:
      body: >-
        {"id": "1", "source": "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning",
        "detail": {"instance-id": "arn:aws:ec2:us-east-1:123456789012:instance/i-0fedcba9876543210"}}
  - message:
      body: >-
        {"id": "2", "source": "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning",
        "detail": {"instance-id": "i-0fedcba9876543210"}}
expect:
  - happens: {event: call, name: "ec2:DescribeInstances", value: InvalidInstanceID.Malformed}
  - happens: {event: messageDeleted, times: 2, within: 8s}
  - untouched: {group: spot}
timeout: 20s
