# No image is published: build the Dockerfile, and push it where your cluster can pull.
image:
  repository: lagtop
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The brokers of one cluster, as HOST:PORT,HOST:PORT. For several clusters, use sections in `config`.
bootstrapServer: ""
# groups or incidents: what notifications and the shipped Prometheus rules alert on. Empty leaves it to `config`.
alertOn: ""
# lagtop's config file. It goes into a ConfigMap, so write secrets as ${env:NAME} or ${file:PATH}.
config: ""

# Secrets of your own, by name.
secrets:
  # Its keys become environment variables.
  env: ""
  # Its keys become files in /etc/lagtop/secrets: properties files, key stores, certificates.
  files: ""
  # Its key `token` is the bearer token that lagtop requires, and that the ServiceMonitor sends.
  token: ""

# History, mutes and open alerts.
store:
  enabled: true
  # Becomes --store-bytes. The volume is a quarter and 256Mi larger.
  megabytes: 2048
  # With false it is an emptyDir, which outlives a container but not its pod.
  persistent: false
  storageClassName: ""
  # A PersistentVolumeClaim of your own, in place of either.
  existingClaim: ""

service:
  type: ClusterIP
  port: 8000

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
  # Keeps lagtop's label `cluster` where Prometheus gives its targets one too. The rules and KEDA need it.
  honorLabels: true
  relabelings: []
  metricRelabelings: []

# Enough for 50,000 group-partitions. The store's files count towards the limit only as cache, which is given back.
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi

serviceAccountName: ""
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  # Else each mount would make the store's files readable by the group.
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
