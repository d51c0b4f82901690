apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "dowse.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "dowse.selectorLabels" . | nindent 6 }}
  updateStrategy:
    {{- toYaml .Values.updateStrategy | nindent 4 }}
  template:
    metadata:
      labels:
        {{- include "dowse.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        # dowse reads its session file once, so a changed file has to replace the pod.
        checksum/session: {{ include "dowse.session" . | sha256sum | quote }}
        {{- if .Values.prometheus.enabled }}
        prometheus.io/scrape: "true"
        prometheus.io/port: {{ .Values.prometheus.port | quote }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # dowse reaches other pods' processes and files through /proc.
      hostPID: true
      # Pods and their labels come from the node's runtime, and not from the API server.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Before Linux 6.10, each probe takes about 0.1 s to remove, and the last export can take 10 s.
      terminationGracePeriodSeconds: 60
      {{- with pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      containers:
        - name: dowse
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [session, load, --foreground, /etc/dowse/agent.session]
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            # Kubernetes gives capabilities to no other user.
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The runtimes' own AppArmor profiles and SELinux type keep a container out of others' folders in /proc.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
            capabilities:
              drop: [ALL]
              add:
                - BPF # to load BPF programs
                - PERFMON # to attach them, and to take samples
                - SYS_PTRACE # to read other processes' mappings and files
                - DAC_OVERRIDE # for the files of pods that do not run as root
                - CHECKPOINT_RESTORE # for programs and libraries that have been deleted or replaced
                - KILL # to resume a process that dowse has stopped because it moves its probed code
                - LEASE # to take probes out of a file before it is overwritten
                - SYS_NICE # to give way to the pods, and on Linux 7 to lose fewer events
                - SYSLOG # for the names of the kernel's frames, and its preemption model
                {{- range .Values.extraCapabilities }}
                - {{ trimPrefix "CAP_" . }}
                {{- end }}
          env:
            - name: CONTAINER_RUNTIME_ENDPOINT
              value: {{ printf "unix:///node/cri/%s" (base .Values.criSocket) | quote }}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: NODE_IP
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
            - name: OTEL_RESOURCE_ATTRIBUTES
              value: {{ include "dowse.resourceAttributes" . | quote }}
            {{- with .Values.otlp.endpoint }}
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: {{ quote . }}
            {{- end }}
            {{- if .Values.otlp.headersSecret.name }}
            - name: OTEL_EXPORTER_OTLP_HEADERS
              valueFrom: {secretKeyRef: {{ toJson .Values.otlp.headersSecret }}}
            {{- end }}
            {{- if .Values.otlp.caSecret.name }}
            - name: OTEL_EXPORTER_OTLP_CERTIFICATE
              value: /etc/dowse-ca/ca.crt
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          # This passes once the session is tracing. It starts a JVM, so it is not run for ever.
          startupProbe:
            exec: {command: [dowse, session, status, agent]}
            periodSeconds: 5
            timeoutSeconds: 20
            failureThreshold: 60
          {{- if .Values.prometheus.enabled }}
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 60
            timeoutSeconds: 10
          ports:
            - {name: metrics, containerPort: {{ .Values.prometheus.port }}}
          {{- end }}
          volumeMounts:
            - {name: session, mountPath: /etc/dowse, readOnly: true}
            - {name: run, mountPath: /run}
            - {name: storage, mountPath: /var/lib/dowse}
            # The socket's folder also has the containers' mounts, and this lets the runtime unmount them.
            - {name: cri, mountPath: /node/cri, readOnly: true, mountPropagation: HostToContainer}
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            - {name: tracefs, mountPath: /sys/kernel/tracing, readOnly: true}
            {{- if .Values.otlp.caSecret.name }}
            - {name: ca, mountPath: /etc/dowse-ca, readOnly: true}
            {{- end }}
      volumes:
        - name: session
          configMap: {name: {{ include "dowse.name" . }}}
        - name: run
          emptyDir: {medium: Memory, sizeLimit: 8Mi}
        - name: storage
          {{- with .Values.storage.hostPath }}
          hostPath: {path: {{ quote . }}, type: DirectoryOrCreate}
          {{- else }}
          emptyDir: {sizeLimit: {{ .Values.storage.sizeLimit }}}
          {{- end }}
        # A runtime that restarts makes a new socket, which a mount of the old one would not show.
        - name: cri
          hostPath: {path: {{ dir .Values.criSocket | quote }}, type: Directory}
        # A pod's own mount shows only its own cgroup.
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        # To mount tracefs itself, dowse would need SYS_ADMIN.
        - name: tracefs
          hostPath: {path: /sys/kernel/tracing, type: Directory}
        {{- with .Values.otlp.caSecret.name }}
        - name: ca
          secret:
            secretName: {{ quote . }}
            items: [{key: {{ quote $.Values.otlp.caSecret.key }}, path: ca.crt}]
        {{- end }}
