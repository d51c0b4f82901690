image:
  # Required: where you have pushed the image that scripts/package builds.
  repository: ""
  # The chart's appVersion, unless given.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The pods to trace: those in these namespaces whose labels match this selector, such as "app=web,tier!=test".
# One of the three has to be set, so that no installation traces every pod by accident.
namespaces: []
selector: ""
allNamespaces: false

# A continuous profile, which is kept in the storage below and sent to the OTLP endpoint.
profile: true

# The rest of the session file. The chart writes the lines for the name, the output, the pods and the export.
session: |
  channel requests
      event requests

prometheus:
  # Serves /metrics on the pod's address, with the prometheus.io annotations.
  enabled: true
  port: 9464
  # For the Prometheus Operator, which does not read those annotations.
  podMonitor:
    enabled: false
    labels: {}

otlp:
  # An OTLP/HTTP base address, such as http://collector.monitoring:4318. $(NODE_IP) stands for the node's address.
  endpoint: ""
  # A Secret in the release's namespace whose key holds headers, as "authorization=Bearer%20TOKEN,tenant=a".
  headersSecret: {name: "", key: headers}
  # A Secret whose key holds the PEM certificates to trust, where the collector's is not from a public authority.
  caSecret: {name: "", key: ca.crt}
  # Added to k8s.node.name and host.name, as in {k8s.cluster.name: prod}.
  resourceAttributes: {}

# The node's CRI socket. CRI-O's is /run/crio/crio.sock, and k3s's /run/k3s/containerd/containerd.sock.
criSocket: /run/containerd/containerd.sock

# Where the profile and any recordings go: an emptyDir of this size, or else a folder of the node's, which outlasts the pod.
storage:
  sizeLimit: 2Gi
  hostPath: ""

# Add SYS_ADMIN for nodes before Linux 6.10, and for a profile where kernel.perf_event_paranoid is above 2, as on Debian.
extraCapabilities: []

# There is no CPU limit, since a new process can be waiting for dowse to place its probes.
resources:
  requests: {cpu: 20m, memory: 200Mi}
  limits: {memory: 512Mi}

# More variables, such as OTEL_METRIC_EXPORT_INTERVAL, in the form that a container has them.
env: []
podAnnotations: {}
podLabels: {}
nodeSelector:
  kubernetes.io/os: linux
  kubernetes.io/arch: amd64
tolerations: []
affinity: {}
priorityClassName: ""
updateStrategy:
  type: RollingUpdate
  rollingUpdate: {maxUnavailable: 10%}
