apiVersion: v1
kind: Service
metadata:
  {{- include "apportion.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "apportion.selectorLabels" . | nindent 4 }}
  ports:
  - {name: http, port: {{ .Values.http.port }}, targetPort: http}
  # Each replica counts only its own answers to /route, so a gateway should stay with one.
  sessionAffinity: ClientIP
