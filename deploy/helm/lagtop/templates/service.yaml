apiVersion: v1
kind: Service
metadata:
  name: {{ include "lagtop.name" . }}
  labels: {{- include "lagtop.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "lagtop.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
