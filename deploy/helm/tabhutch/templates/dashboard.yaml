{{- if .Values.dashboard.enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "tabhutch.name" . | trunc 53 | trimSuffix "-" }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "tabhutch.labels" . | fromYaml) .Values.dashboard.labels | toYaml | nindent 4 }}
data:
  tabhutch.json: {{ .Files.Get "dashboard.json" | toJson }}
{{- end }}
