---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: aws-ec2
  namespace: flux-system
spec:
  type: oci
  url: oci://public.ecr.aws/aws-ec2/helm
---
apiVersion: v1
kind: Secret
metadata:
  name: alerts
  namespace: flux-system
data:
  url: aHR0cHM6Ly9ob29rcy5leGFtcGxlLmNvbS9zZXJ2aWNlcy9TRUNSRVQtcGF0aA==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: defaults
  namespace: flux-system
data:
  values.yaml: |
    enableRebalanceMonitoring: false
    podTerminationGracePeriod: -1
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: aws-node-termination-handler
  namespace: flux-system
spec:
  interval: 10m
  targetNamespace: kube-system
  chart:
    spec:
      chart: aws-node-termination-handler
      version: 0.27.6
      sourceRef: {kind: HelmRepository, name: aws-ec2}
  valuesFrom:
    - kind: ConfigMap
      name: defaults
    - kind: Secret
      name: alerts
      valuesKey: url
      targetPath: webhookURL
  values:
    nodeSelector:
      example.com/lifecycle: Ec2Spot
    enableSqsTerminationDraining: false
    enableRebalanceMonitoring: true
    serviceAccount:
      annotations:
        eks.amazonaws.com/role-arn: ${NTH_ROLE_ARN}
    webhookHeaders: '{"Authorization":"Bearer SECRET-token"}'
    webhookTemplate: '{"routing_key":"SECRET-key","node":"{{ .NodeName }}"}'
