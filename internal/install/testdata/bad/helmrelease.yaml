---
apiVersion: helm.toolkit.fluxcd.io/v2beta1
kind: HelmRelease
metadata:
  name: aws-node-termination-handler
  namespace: kube-system
spec:
  chart:
    spec:
      chart: aws-node-termination-handler
      version: 0.27.6
  values:
    enableSqsTerminationDraining: true
    queueURL: https://sqs.eu-west-1.amazonaws.com/111122223333/SECRET-queue
    checkASGTagBeforeDraining: false
    kubernetesEventsExtraAnnotations: SECRET-with-no-equals-sign
    emitKubernetesEvents: true
