enableSqsTerminationDraining: true
queueURL: https://sqs.eu-west-1.amazonaws.com/111122223333/SECRET-queue
awsRegion: eu-west-1
serviceAccount: {create: false, name: nth}
