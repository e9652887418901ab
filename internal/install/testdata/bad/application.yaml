apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: node-termination-handler
spec:
  destination: {name: shop, namespace: kube-system}
  source:
    repoURL: public.ecr.aws/aws-ec2/helm
    chart: aws-node-termination-handler
    targetRevision: 0.27.6
    helm:
      valuesObject:
        cordonOnly: true
      parameters:
        - name: enableSqsTerminationDraining
          value: "false"
          forceString: true
