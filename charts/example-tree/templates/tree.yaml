{{- range $name, $spec := .Values.subClusters }}
---
apiVersion: apportion.dev/v1alpha1
kind: SubCluster
metadata:
  name: {{ $name | quote }}
spec: {{- merge (dict "root" $.Release.Name) $spec | toYaml | nindent 2 }}
{{- end }}
{{- include "tree.queue" (dict "name" .Release.Name "spec" .Values.tree) }}
