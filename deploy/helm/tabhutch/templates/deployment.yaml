{{- include "tabhutch.check" . -}}
{{- $v := .Values -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tabhutch.metadata" . | nindent 2 }}
spec:
  {{- if not $v.autoscaling.enabled }}
  replicas: {{ int $v.replicas }}
  {{- end }}
  strategy:
    # A pod's sessions need somewhere to go before it drains.
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      {{- include "tabhutch.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "tabhutch.selector" . | fromYaml) $v.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- $own := dict "checksum/settings" (toYaml $v.settings | sha256sum) "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes" "data,tmp" }}
        {{- merge $own $v.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "tabhutch.name" . }}
      automountServiceAccountToken: false
      # They would be named TABHUTCH_*, like settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $v.shutdown.delaySeconds $v.shutdown.drainSeconds $v.shutdown.saveSeconds }}
      {{- if eq $v.confinement "namespaces" }}
      hostUsers: false
      {{- end }}
      {{- if ne $v.confinement "memory" }}
      # So that a web identity's token can be read.
      securityContext: {fsGroup: 10001}
      {{- end }}
      {{- range $key, $value := pick $v "runtimeClassName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- with $v.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "tabhutch.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: tabhutch
          {{- with $v.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          ports:
            - {name: http, containerPort: 9222}
            - {name: fleet, containerPort: 9223}
          env:
            - {name: TABHUTCH_HOST, value: {{ ternary "::" "0.0.0.0" (eq $v.fleet.ipFamily "IPv6") | quote }}}
            - {name: TABHUTCH_PORT, value: "9222"}
            - {name: TABHUTCH_CONFIG, value: /etc/tabhutch/tabhutch.yml}
            # An emptyDir is root's and open to all, so the server makes a folder of its own inside.
            - {name: TABHUTCH_DATA_DIR, value: /var/lib/tabhutch/data}
            - {name: TABHUTCH_DRAIN_TIMEOUT_MS, value: "{{ mul $v.shutdown.drainSeconds 1000 }}"}
            # Fidelity memory replaces a layer of the sandbox, which the setting forbids.
            - {name: TABHUTCH_CHROME_REQUIRE_SANDBOX, value: {{ and $v.requireSandbox (ne $v.confinement "memory") | toString | quote }}}
            - {name: TABHUTCH_BLOBS_URL, value: {{ quote $v.blobsUrl }}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: TABHUTCH_FLEET_ADDRESS, value: "{{ ternary "[$(POD_IP)]" "$(POD_IP)" (eq $v.fleet.ipFamily "IPv6") }}:9223"}
            - {name: TABHUTCH_FLEET_LEASE_MS, value: "{{ mul $v.fleet.leaseSeconds 1000 }}"}
            {{- with include "tabhutch.externalAddress" . }}
            - {name: TABHUTCH_EXTERNAL_ADDRESS, value: {{ quote . }}}
            {{- end }}
            {{- with $v.sessionDomain }}
            - {name: TABHUTCH_SESSION_DOMAIN, value: {{ quote . }}}
            {{- end }}
            {{- range list "TABHUTCH_TOKEN" "TABHUTCH_STORAGE_KEY" "TABHUTCH_STORE_URL" "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ quote $v.existingSecret }}, key: {{ . }}, optional: {{ hasPrefix "AWS_" . }}}
            {{- end }}
            {{- with $v.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          # Browsers can keep every CPU busy, so the probes are patient.
          startupProbe:
            httpGet: {path: /live, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            # A full pod passes: it still answers for its sessions, and hands new ones on.
            httpGet: {path: "/ready?fleet=1", port: http}
            periodSeconds: 5
            timeoutSeconds: 4
            failureThreshold: 3
          {{- with $v.shutdown.delaySeconds }}
          lifecycle:
            preStop: {sleep: {seconds: {{ int . }}}}
          {{- end }}
          resources:
            {{- toYaml $v.resources | nindent 12 }}
          securityContext:
            {{- include "tabhutch.securityContext" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/tabhutch}
            - {name: tmp, mountPath: /tmp}
            - {name: settings, mountPath: /etc/tabhutch, readOnly: true}
            {{- with $v.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: settings
          configMap: {name: {{ include "tabhutch.name" . }}}
        {{- with $v.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
