# One cluster with a pool of GPU nodes. With spec.kubernetes or spec.yarn, its capacity would be observed.
apiVersion: apportion.dev/v1alpha1
kind: SubCluster
metadata:
  name: main
spec:
  root: company
  capacity: {cpu: 400, memory: 1600Gi}
  partitions:
    gpu:
      capacity: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 16}
