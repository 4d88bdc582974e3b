{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "lagtop.name" . }}
  labels:
    {{- include "lagtop.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "lagtop.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      honorLabels: {{ .Values.serviceMonitor.honorLabels }}
      relabelings: {{ toJson .Values.serviceMonitor.relabelings }}
      metricRelabelings: {{ toJson .Values.serviceMonitor.metricRelabelings }}
      {{- with .Values.secrets.token }}
      authorization:
        credentials:
          name: {{ quote . }}
          key: token
      {{- end }}
{{- end }}
