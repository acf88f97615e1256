{{- $policy := .Values.networkPolicy -}}
{{- if $policy.enabled -}}
{{- $own := dict "matchLabels" (include "tabhutch.selector" . | fromYaml) | toJson -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tabhutch.metadata" . | nindent 2 }}
spec:
  podSelector: {{ $own }}
  policyTypes: [Ingress{{ if $policy.privateEgress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: 9222}]
      {{- with $policy.clients }}
      from: {{ toJson . }}
      {{- end }}
    - ports: [{port: 9223}]
      from: [{podSelector: {{ $own }}}]
  {{- with $policy.privateEgress }}
  egress:
    - ports: [{port: 9223}]
      to: [{podSelector: {{ $own }}}]
    # To any address, since a node's own DNS cache is not a pod.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
