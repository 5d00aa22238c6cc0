# Three clusters under one tree. Their load is declared here; with a backend it would be observed.
apiVersion: apportion.dev/v1alpha1
kind: SubCluster
metadata:
  name: east
spec:
  root: global
  capacity: {cpu: 200, memory: 800Gi}
  load:
  - {queue: global.batch, used: {cpu: 150, memory: 600Gi}, pending: {cpu: 100, memory: 400Gi}, activeUsers: 3}
  - {queue: global.serving, used: {cpu: 20, memory: 80Gi}}
---
apiVersion: apportion.dev/v1alpha1
kind: SubCluster
metadata:
  name: west
spec:
  root: global
  capacity: {cpu: 120, memory: 480Gi}
  load:
  - {queue: global.serving, used: {cpu: 40, memory: 160Gi}}
  - {queue: global.users.ada, pending: {cpu: 10, memory: 40Gi}}
---
apiVersion: apportion.dev/v1alpha1
kind: SubCluster
metadata:
  name: europe
spec:
  root: global
  capacity: {cpu: 80, memory: 320Gi}
