apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata:
  name: batch
spec:
  requirements:
    - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
  taints:
    - {key: batch, effect: NoSchedule}
  provider:
    instanceProfile: SECRET-profile
    tags:
      team: data
