apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: global
spec:
  routingPolicy: LoadBased
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: batch
spec:
  parent: global
  capacity: 40%
  maxCapacity: 75%
  routingPolicy: LoadBased
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: serving
spec:
  parent: global
  capacity: 30%
  subClusters:
  - {name: east, weight: 3}
  - {name: west}
  routingPolicy: Priority
---
# Its data must stay in one place.
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: regulated
spec:
  parent: global
  capacity: 15%
  subClusters:
  - {name: europe}
---
# A queue for whoever submits work.
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: users
spec:
  parent: global
  capacity: 15%
  autoCreate:
    onDemand: true
    template: {maxCapacity: 10%}
