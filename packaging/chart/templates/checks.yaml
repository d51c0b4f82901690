{{- /* What the schema cannot check, or cannot say how to mend. This renders nothing. */}}
{{- with .Values }}
{{- if not .image.repository }}
{{- fail "image.repository is not set; push the image that scripts/package builds, and give its name without the tag" }}
{{- else if not (or .namespaces .selector .allNamespaces) }}
{{- fail "no pods are selected; set namespaces={NAME,...} or selector=KEY=VALUE, or allNamespaces=true for every pod" }}
{{- else if and .namespaces .allNamespaces }}
{{- fail "namespaces and allNamespaces are both set; leave one out" }}
{{- else if not (or .prometheus.enabled .otlp.endpoint) }}
{{- fail "nothing would leave the node; set otlp.endpoint, or prometheus.enabled=true" }}
{{- else if and .prometheus.podMonitor.enabled (not .prometheus.enabled) }}
{{- fail "the PodMonitor would have nothing to scrape; set prometheus.enabled=true" }}
{{- else if and .otlp.endpoint (not (regexMatch "^https?://[^/@ ]+(/[^ ]*)?$" .otlp.endpoint)) }}
{{- fail "otlp.endpoint is not an OTLP/HTTP base address; give one like http://collector:4318, with any password in otlp.headersSecret" }}
{{- else if and (or .otlp.headersSecret.name .otlp.caSecret.name) (not .otlp.endpoint) }}
{{- fail "a Secret is named for OTLP, but otlp.endpoint is not set; give the collector's address" }}
{{- else if not (regexMatch "^(/[^/]+){2,}$" .criSocket) }}
{{- fail (printf "criSocket is %q; give a path on the node, like /run/containerd/containerd.sock" .criSocket) }}
{{- end }}
{{- range regexFindAll "(?m)^[ \\t]*(format|session|output|pods|prometheus|otlp|started)([ \\t\\r]|$)" .session 1 }}
{{- fail (printf "the value of session has a line '%s', which the chart writes itself; leave it out" (trim .)) }}
{{- end }}
{{- end }}
