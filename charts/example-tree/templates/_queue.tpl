{{/* One Queue, and then each of its children. */}}
{{- define "tree.queue" }}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: {{ .name | quote }}
spec: {{- omit .spec "children" "name" | toYaml | nindent 2 }}
{{- range $queueName, $child := .spec.children }}
{{- $name := print $.name "." (regexReplaceAll "[^a-z0-9]+" (lower $queueName) "-" | trimAll "-") }}
{{- $name = ($child | default dict).name | default $name }}
{{- $spec := merge (dict "parent" $.name "queueName" $queueName) ($child | default dict) }}
{{- include "tree.queue" (dict "name" $name "spec" $spec) }}
{{- end }}
{{- end }}
