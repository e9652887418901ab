# Every file in this folder holds this same install.
nodeSelector:
  example.com/lifecycle: Ec2Spot
enableSqsTerminationDraining: false
enableRebalanceMonitoring: true
podTerminationGracePeriod: -1
serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/SECRET-role
webhookURL: https://hooks.example.com/services/SECRET-path
webhookHeaders: '{"Authorization":"Bearer SECRET-token"}'
webhookTemplate: '{"routing_key":"SECRET-key","node":"{{ .NodeName }}"}'
