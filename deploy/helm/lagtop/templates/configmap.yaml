apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "lagtop.name" . }}
  labels: {{- include "lagtop.labels" . | nindent 4 }}
data:
  config.ini: {{ include "lagtop.config" . | toJson }}
