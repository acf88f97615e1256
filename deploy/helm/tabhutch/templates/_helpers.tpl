{{- define "tabhutch.name" -}}
{{ ternary .Release.Name (printf "%s-tabhutch" .Release.Name) (contains "tabhutch" .Release.Name) }}
{{- end }}

{{- define "tabhutch.selector" -}}
app.kubernetes.io/name: tabhutch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* It ends with the labels, so that an object can add its own. */}}
{{- define "tabhutch.metadata" -}}
name: {{ include "tabhutch.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "tabhutch.labels" . | nindent 2 }}
{{- end }}

{{- define "tabhutch.labels" -}}
{{ include "tabhutch.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "tabhutch.externalAddress" -}}
{{- if .Values.externalAddress -}}
{{ .Values.externalAddress }}
{{- else if .Values.ingress.enabled -}}
{{ if .Values.ingress.tlsSecret }}https{{ else }}http{{ end }}://{{ .Values.ingress.host }}
{{- end }}
{{- end }}

{{/* Rules that span values, which the schema could state only with obscure errors. */}}
{{- define "tabhutch.check" -}}
{{- $v := .Values }}
{{- if not $v.existingSecret }}
  {{- fail "existingSecret is required: the name of a Secret with TABHUTCH_TOKEN, TABHUTCH_STORAGE_KEY and TABHUTCH_STORE_URL" }}
{{- end }}
{{- if not $v.blobsUrl }}
  {{- fail "blobsUrl is required, as s3://bucket/prefix" }}
{{- end }}
{{- if and $v.ingress.enabled (not $v.ingress.host) }}
  {{- fail "ingress.enabled needs ingress.host" }}
{{- end }}
{{- $host := (include "tabhutch.externalAddress" . | urlParse).hostname }}
{{- if and $v.sessionDomain (hasSuffix (printf ".%s" $v.sessionDomain) $host) }}
  {{- fail (printf "%s is under sessionDomain, and would be taken for a session's host name" $host) }}
{{- end }}
{{- if and $v.seccompProfile (eq $v.confinement "memory") }}
  {{- fail "seccompProfile does not go with confinement: memory, since CRIU cannot work under a filter" }}
{{- end }}
{{- if and $v.requireSandbox (eq $v.confinement "restricted") (not $v.seccompProfile) }}
  {{- fail "the runtime's seccomp filter blocks Chromium's sandbox: set seccompProfile, or confinement: namespaces; or, only for pages that you trust, requireSandbox: false" }}
{{- end }}
{{- if hasKey (dig "chrome" dict $v.settings | default dict) "requireSandbox" }}
  {{- fail "settings.chrome.requireSandbox is the chart's to set; use the value requireSandbox" }}
{{- end }}
{{- if and (eq (dig "checkpoint" "fidelity" "" $v.settings) "memory") (ne $v.confinement "memory") }}
  {{- fail "settings.checkpoint.fidelity memory needs confinement: memory" }}
{{- end }}
{{- if and $v.alerts.enabled (not $v.serviceMonitor.enabled) }}
  {{- fail "alerts.enabled needs serviceMonitor.enabled, whose labels the alerts select by" }}
{{- end }}
{{- with $v.autoscaling }}
  {{- if and .enabled (gt (int .minReplicas) (int .maxReplicas)) }}
    {{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas" }}
  {{- end }}
  {{- if and .enabled (not (or .cpuPercent .sessionsPerPod .queuedPerPod)) }}
    {{- fail "autoscaling.enabled needs one of cpuPercent, sessionsPerPod and queuedPerPod" }}
  {{- end }}
  {{- if and .enabled .cpuPercent (not (or (dig "requests" "cpu" "" $v.resources) (dig "limits" "cpu" "" $v.resources))) }}
    {{- fail "autoscaling.cpuPercent needs resources.requests.cpu" }}
  {{- end }}
{{- end }}
{{- /* The environment beats the file, so these would be ignored in silence. */}}
{{- range $key, $instead := dict "token" "existingSecret" "store" "existingSecret" "blobs" "blobsUrl" "fleet" "fleet" "port" "service.port" "drainTimeoutMs" "shutdown.drainSeconds" "externalAddress" "externalAddress" "sessionDomain" "sessionDomain" "tls" "ingress.tlsSecret" "user" "confinement" }}
  {{- if hasKey $v.settings $key }}
    {{- fail (printf "settings.%s is the chart's to set; use the value %s" $key $instead) }}
  {{- end }}
{{- end }}
{{- range list "host" "dataDir" }}
  {{- if hasKey $v.settings . }}
    {{- fail (printf "settings.%s is the chart's to set; remove it" .) }}
  {{- end }}
{{- end }}
{{- if dig "storage" "key" "" $v.settings }}
  {{- fail "settings.storage.key is the chart's to set; use the value existingSecret" }}
{{- end }}
{{- end }}

{{- define "tabhutch.securityContext" -}}
readOnlyRootFilesystem: true
{{- if eq .Values.confinement "memory" }}
runAsUser: 0
runAsGroup: 0
capabilities:
  add: [SYS_ADMIN, NET_ADMIN, SYS_PTRACE, SYS_TIME]
seccompProfile: {type: Unconfined}
appArmorProfile: {type: Unconfined}
{{- else }}
runAsNonRoot: true
runAsUser: 10001
runAsGroup: 10001
allowPrivilegeEscalation: false
capabilities:
  drop: [ALL]
{{- if eq .Values.confinement "namespaces" }}
# The jail mounts a /proc, which the kernel refuses while parts of the container's are covered.
procMount: Unmasked
# The runtime's profile forbids every mount.
appArmorProfile: {type: Unconfined}
{{- end }}
{{- with .Values.seccompProfile }}
seccompProfile: {type: Localhost, localhostProfile: {{ quote . }}}
{{- else }}
seccompProfile: {type: {{ ternary "RuntimeDefault" "Unconfined" (eq .Values.confinement "restricted") }}}
{{- end }}
{{- end }}
{{- end }}
