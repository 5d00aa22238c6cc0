{{- if .Values.rbac.create }}
{{- $name := include "apportion.fullname" . }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "apportion.labels" . | nindent 4 }}
rules:
# The tree. There is no update or patch, so it cannot edit a spec.
- apiGroups: [apportion.dev]
  resources: [queues, subclusters]
  verbs: [list, watch]
# Auto-created children.
- apiGroups: [apportion.dev]
  resources: [queues]
  verbs: [create, delete]
# The figures and conditions.
- apiGroups: [apportion.dev]
  resources: [queues/status, subclusters/status]
  verbs: [update]
# autoCreate.namespaces and namespaceSelector match their labels.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
---
{{ include "apportion.binding" (dict "top" . "kind" "ClusterRole" "name" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "apportion.metadata" . | nindent 2 }}
rules:
# Leader election. A create cannot be limited to one name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [apportion]
  verbs: [get, update]
# The credentials and kubeconfigs that SubClusters name. It cannot list them, or read any in another namespace.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
---
{{ include "apportion.binding" (dict "top" . "kind" "Role" "name" $name "namespace" .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-events
  namespace: default
  labels:
    {{- include "apportion.labels" . | nindent 4 }}
rules:
# Kubernetes keeps the Events of cluster-scoped objects in the default namespace.
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
---
{{ include "apportion.binding" (dict "top" . "kind" "Role" "name" (print $name "-events") "namespace" "default") }}
{{- end }}
