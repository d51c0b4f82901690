{{- define "dowse.name" -}}
{{ ternary .Release.Name (printf "%s-dowse" .Release.Name) (contains "dowse" .Release.Name) }}
{{- end }}

{{- define "dowse.selectorLabels" -}}
app.kubernetes.io/name: dowse
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "dowse.labels" -}}
{{ include "dowse.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "dowse.metadata" -}}
name: {{ include "dowse.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "dowse.labels" . | nindent 2 }}
{{- end }}

{{- define "dowse.session" -}}
format 2
session agent
output /var/lib/dowse/agent
pods
{{- range .Values.namespaces }}
namespace {{ . }}
{{- end }}
{{- with .Values.selector }}
label {{ quote . }}
{{- end }}
{{- if .Values.prometheus.enabled }}
prometheus 0.0.0.0:{{ .Values.prometheus.port }}
{{- end }}
{{- if .Values.otlp.endpoint }}
otlp env
{{- end }}
{{- if .Values.profile }}
profile
{{- end }}
started
{{ .Values.session }}
{{- end }}

{{/* The format is a list of KEY=VALUE, in which a value is percent-encoded. */}}
{{- define "dowse.resourceAttributes" -}}
k8s.node.name=$(NODE_NAME),host.name=$(NODE_NAME)
{{- range $key, $value := .Values.otlp.resourceAttributes }},{{ $key }}={{ urlquery $value | replace "+" "%20" }}{{ end }}
{{- end }}
