# The handler waits until 20s before the end, and then gives each pod 5s.
podTerminationGracePeriod: 5
nodeTerminationGracePeriod: 20
queueURL: https://sqs.eu-west-1.amazonaws.com/111122223333/SECRET-queue
slackToken: SECRET-token
enableRebalanceDrainning: true
