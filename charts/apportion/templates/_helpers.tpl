{{- define "apportion.fullname" -}}
{{- ternary .Release.Name (printf "%s-apportion" .Release.Name) (contains "apportion" .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "apportion.selectorLabels" -}}
app.kubernetes.io/name: apportion
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "apportion.labels" -}}
{{ include "apportion.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* The metadata of an object in the release's namespace. It ends in the labels, so more may follow. */}}
{{- define "apportion.metadata" -}}
name: {{ include "apportion.fullname" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "apportion.labels" . | nindent 2 }}
{{- end }}

{{- define "apportion.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "apportion.fullname" .) }}
{{- end }}

{{/* Binds a role of this kind and name, in this namespace if any, to the controller. */}}
{{- define "apportion.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels:
    {{- include "apportion.labels" .top | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }}}
subjects:
- {kind: ServiceAccount, name: {{ include "apportion.serviceAccount" .top }}, namespace: {{ .top.Release.Namespace | quote }}}
{{- end }}
