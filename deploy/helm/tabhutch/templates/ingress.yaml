{{- $ingress := .Values.ingress -}}
{{- if $ingress.enabled -}}
{{- $hosts := list $ingress.host -}}
{{- with .Values.sessionDomain }}{{ $hosts = append $hosts (printf "*.%s" .) }}{{ end -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "tabhutch.metadata" . | nindent 2 }}
  annotations: {{ toJson $ingress.annotations }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - {secretName: {{ quote . }}, hosts: {{ toJson $hosts }}}
  {{- end }}
  rules:
    {{- range $hosts }}
    - host: {{ quote . }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "tabhutch.name" $ }}, port: {name: http}}
    {{- end }}
{{- end }}
