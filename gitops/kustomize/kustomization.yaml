# List this folder under `components`, and namePrefix and nameSuffix keep a tree whole.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
- name-references.yaml
