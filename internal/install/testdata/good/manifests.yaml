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
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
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
apiVersion: v1
kind: Secret
metadata:
  name: unrelated
stringData:
  password: SECRET-password
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: aws-node-termination-handler
  namespace: kube-system
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"token":"SECRET-applied"}'
spec:
  selector:
    matchLabels: &labels
      k8s-app: aws-node-termination-handler
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: aws-node-termination-handler
      hostNetwork: true
      nodeSelector:
        example.com/lifecycle: Ec2Spot
      tolerations:
        - operator: Exists
      containers:
        - name: aws-node-termination-handler
          image: 111122223333.dkr.ecr.eu-west-1.amazonaws.com/SECRET/aws-node-termination-handler:v1.25.6
          args: [--webhook-url, "https://hooks.example.com/services/SECRET-path"]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - {name: ENABLE_REBALANCE_MONITORING, value: "true"}
            - {name: ENABLE_ASG_LIFECYCLE_DRAINING, value: "true"}
            - {name: WEBHOOK_HEADERS, value: '{"Authorization":"Bearer SECRET-token"}'}
            - {name: AWS_SECRET_ACCESS_KEY, value: SECRET-access-key}
        - name: log-shipper
          image: example.com/shipper:1
          args: [--token=SECRET-shipper]
