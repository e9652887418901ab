apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: node-termination-handler
  namespace: argocd
spec:
  project: platform
  destination:
    server: https://kubernetes.default.svc
    namespace: kube-system
  source:
    repoURL: public.ecr.aws/aws-ec2/helm
    chart: aws-node-termination-handler
    targetRevision: 0.27.6
    helm:
      values: |
        enableRebalanceMonitoring: false
        podTerminationGracePeriod: -1
        serviceAccount:
          annotations:
            eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/SECRET-role
        webhookHeaders: '{"Authorization":"Bearer SECRET-token"}'
        webhookTemplate: '{"routing_key":"SECRET-key","node":"{{ .NodeName }}"}'
      parameters:
        - name: enableSqsTerminationDraining
          value: "false"
        - name: enableRebalanceMonitoring
          value: "true"
        - name: nodeSelector.example\.com/lifecycle
          value: Ec2Spot
          forceString: true
        - name: webhookURL
          value: https://hooks.example.com/services/SECRET-path,more
