{{- define "quintet.deployment" -}}
{{- $root := .root -}}
{{- $values := .root.Values -}}
{{- if and (gt (int $values.replicas) 1) (not $values.leaderElection.enabled) -}}
{{- fail "replicas above 1 need leaderElection.enabled=true, or every replica acts at once" -}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "quintet.fullname" $root }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels: {{- include "quintet.labels" $root | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  {{- if not $values.leaderElection.enabled }}
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels: {{- include "quintet.selectorLabels" $root | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "quintet.labels" $root | fromYaml) ($values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "quintet.serviceAccountName" $root }}
      {{- with include "quintet.pullSecrets" $root }}
      imagePullSecrets:
        {{- range splitList "," . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "quintet.image" (list $root $values.image) | quote }}
          imagePullPolicy: {{ $values.image.pullPolicy }}
          args:
            - --leader-elect={{ $values.leaderElection.enabled }}
            - --metrics-bind-address={{ $values.metrics.enabled | ternary ":8080" "0" }}
            - --health-probe-bind-address=:8081
            {{- with $values.watchNamespace }}
            - --namespace={{ . }}
            {{- end }}
            {{- range concat (.args | default list) ($values.extraArgs | default list) }}
            - {{ . | quote }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            {{- with concat (.env | default list) ($values.extraEnv | default list) }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: probes, containerPort: 8081}
            {{- if $values.metrics.enabled }}
            - {name: metrics, containerPort: 8080}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 5
          resources: {{ toJson $values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
{{- end -}}
