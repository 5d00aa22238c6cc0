{{- /* Templates, as Helm never upgrades what is in a chart's crds folder. Kept, as deleting a CRD deletes every Queue. */}}
{{- if .Values.crds.install }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata "annotations" $keep }}
---
{{ toYaml $crd }}
{{- else }}
{{- fail "files/crds is empty: it is a symbolic link to the repository's crds folder, so package the chart from a whole checkout" }}
{{- end }}
{{- end }}
