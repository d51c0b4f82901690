apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "dowse.metadata" . | nindent 2 }}
data:
  agent.session: |
    {{- include "dowse.session" . | trim | nindent 4 }}
