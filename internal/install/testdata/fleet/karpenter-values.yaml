settings:
  clusterName: shop
  interruptionQueue: karpenter-shop
