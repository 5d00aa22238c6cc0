nameReference:
- group: apportion.dev
  kind: Queue
  fieldSpecs:
  - {group: apportion.dev, kind: Queue, path: spec/parent}
  - {group: apportion.dev, kind: SubCluster, path: spec/root}
- group: apportion.dev
  kind: SubCluster
  fieldSpecs:
  - {group: apportion.dev, kind: Queue, path: spec/subClusters/name}
  - {group: apportion.dev, kind: Queue, path: spec/autoCreate/template/subClusters/name}
  - {group: apportion.dev, kind: Queue, path: spec/autoCreate/parentTemplate/subClusters/name}
  - {group: apportion.dev, kind: Queue, path: spec/autoCreate/nestedTemplate/subClusters/name}
- version: v1
  kind: Secret
  fieldSpecs:
  - {group: apportion.dev, kind: SubCluster, path: spec/yarn/secretRef/name}
  - {group: apportion.dev, kind: SubCluster, path: spec/kubernetes/kubeconfigSecretRef/name}
