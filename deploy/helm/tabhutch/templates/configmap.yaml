apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tabhutch.metadata" . | nindent 2 }}
data:
  tabhutch.yml: |
    {{- toYaml .Values.settings | nindent 4 }}
