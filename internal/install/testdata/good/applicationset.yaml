apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: node-termination-handler
spec:
  goTemplate: true
  generators:
    - list:
        elements:
          - {cluster: shop, lifecycle: Ec2Spot, account: "111122223333"}
          - {cluster: search, lifecycle: Ec2Spot, account: "444455556666"}
  template:
    metadata:
      name: "nth-{{ .cluster }}"
    spec:
      project: platform
      destination:
        name: "{{ .cluster }}"
        namespace: kube-system
      sources:
        - repoURL: https://git.example.com/platform/settings.git
          targetRevision: main
          ref: settings
        - repoURL: public.ecr.aws/aws-ec2/helm
          chart: aws-node-termination-handler
          targetRevision: 0.27.*
          helm:
            valueFiles:
              - $settings/values.yaml
            values: |
              nodeSelector:
                example.com/lifecycle: {{ .lifecycle }}
              serviceAccount:
                annotations:
                  eks.amazonaws.com/role-arn: arn:aws:iam::{{ .account }}:role/SECRET-role
