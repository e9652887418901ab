apiVersion: v1
kind: ServiceAccount
metadata:
  name: aws-node-termination-handler
  namespace: kube-system
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/SECRET-role
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aws-node-termination-handler
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch, update]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: aws-node-termination-handler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aws-node-termination-handler}
subjects:
  - {kind: ServiceAccount, name: aws-node-termination-handler, namespace: kube-system}
---
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata:
  name: aws-node-termination-handler
spec:
  hostNetwork: true
---
# The role above may not evict.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aws-node-termination-handler
  namespace: kube-system
spec:
  replicas: 1
  selector:
    matchLabels: {k8s-app: aws-node-termination-handler}
  template:
    metadata:
      labels: {k8s-app: aws-node-termination-handler}
    spec:
      serviceAccountName: aws-node-termination-handler
      nodeSelector:
        node-role.kubernetes.io/control-plane: ""
      containers:
        - name: aws-node-termination-handler
          image: public.ecr.aws/aws-ec2/aws-node-termination-handler:v1.25.6
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - {name: ENABLE_SQS_TERMINATION_DRAINING, value: "true"}
            - {name: QUEUE_URL, value: "https://sqs.eu-west-1.amazonaws.com/111122223333/SECRET-queue"}
            - {name: SPOT_POD_IP, value: SECRET-address}
