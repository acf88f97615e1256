# docs/kubernetes.md explains these. existingSecret and blobsUrl are required.

# A Secret with the keys TABHUTCH_TOKEN, TABHUTCH_STORAGE_KEY and TABHUTCH_STORE_URL, and
# AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY unless the service account has a web identity.
existingSecret: ""
# s3://bucket/prefix?endpoint=https://host:port&region=r
blobsUrl: ""

image:
  repository: ghcr.io/tabhutch/tabhutch
  tag: "" # the chart's appVersion
  digest: "" # beats the tag
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 3
# A pod finds its ceiling on sessions from its limits, so keep one on memory.
resources:
  requests: {cpu: "2", memory: 4Gi}
  limits: {memory: 4Gi}

# These defaults do not install: choose how browsers get Chromium's sandbox, or to go without.
# restricted: meets that Pod Security Standard. Browsers get Landlock, and the sandbox only with seccompProfile.
# namespaces: the full jail and the sandbox. Needs pods with user namespaces.
# memory: root, for fidelity memory.
confinement: restricted
# Where the nodes have deploy/seccomp.json, under the kubelet's seccomp folder.
# Unset: the runtime's own filter with restricted, and none with namespaces.
seccompProfile: ""
# A pod whose node blocks the sandbox never becomes ready. It does not apply to memory.
requireSandbox: true
# Kata or gVisor, for a boundary around each pod.
runtimeClassName: ""

# Where clients reach the fleet. Unset: the ingress's host, or else each request's.
externalAddress: ""
# Gives each named session a host name under this domain.
sessionDomain: ""
# Any other setting, as in tabhutch.yml. It goes into a ConfigMap, so put secrets in extraEnv.
settings: {}

fleet:
  leaseSeconds: 30
  ipFamily: IPv4 # of the pods' first address

# The grace period is the sum of these.
shutdown:
  delaySeconds: 5 # serving as usual, until the Service and the ingress have dropped the pod
  drainSeconds: 30 # for sessions that have a client
  saveSeconds: 60

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# A target of 0 is off. Those per pod need an adapter for custom metrics.
autoscaling:
  enabled: false
  minReplicas: 3
  maxReplicas: 10
  cpuPercent: 70
  sessionsPerPod: 0
  queuedPerPod: 0
  behavior:
    scaleDown:
      # Each pod that goes cuts off its clients.
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 1, periodSeconds: 120}]

service:
  type: ClusterIP
  port: 9222
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # Its certificate must also cover *.sessionDomain.
  tlsSecret: ""
  # For long connections, large uploads and streams. Other controllers ignore these.
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"

networkPolicy:
  enabled: true
  # The peers that may reach the API, the ingress controller and Prometheus among them. Empty: all.
  clients: []
  # Egress rules for PostgreSQL, S3 and whatever else is private. With any, other private addresses are closed.
  privateEgress: []

serviceAccount:
  annotations: {}

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
