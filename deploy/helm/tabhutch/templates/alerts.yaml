{{- if .Values.alerts.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "tabhutch.metadata" . | nindent 2 }}
    {{- with .Values.alerts.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- $fleet := printf "namespace=%q, job=%q" .Release.Namespace (include "tabhutch.name" .) }}
  {{- .Files.Get "alerts.yaml" | replace `job="tabhutch"` $fleet | nindent 2 }}
{{- end }}
