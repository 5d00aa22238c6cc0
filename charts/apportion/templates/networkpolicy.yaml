{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "apportion.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "apportion.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
  - ports: [{port: http}]
    from: {{ .Values.networkPolicy.from | default (list (dict "podSelector" dict)) | toJson }}
  {{- with .Values.networkPolicy.egress }}
  egress: {{ toJson . }}
  {{- end }}
{{- end }}
