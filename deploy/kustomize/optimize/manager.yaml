# Written by ./dev manifests.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: troupe-optimize
  namespace: troupe-system
  labels: {app.kubernetes.io/name: troupe-optimize, app.kubernetes.io/part-of: troupe, app.kubernetes.io/component: controller}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: troupe-optimize
  namespace: troupe-system
  labels: {app.kubernetes.io/name: troupe-optimize, app.kubernetes.io/part-of: troupe, app.kubernetes.io/component: controller}
spec:
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/name: troupe-optimize}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: troupe-optimize, app.kubernetes.io/part-of: troupe, app.kubernetes.io/component: controller}
    spec:
      serviceAccountName: troupe-optimize
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector: {matchLabels: {app.kubernetes.io/name: troupe-optimize}}
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: manager
        image: troupe:latest
        # Each family's component sets its variable.
        args: [run, "$(NEXUS),$(EFA),$(MODELMESH),$(OPTIMIZE),$(KUSCIA)"]
        env:
        - {name: NEXUS, value: ""}
        - {name: EFA, value: ""}
        - {name: MODELMESH, value: ""}
        - {name: OPTIMIZE, value: ""}
        - {name: KUSCIA, value: ""}
        - {name: HOME, value: /tmp}
        - {name: TROUPE_LEADER_ELECT, value: "true"}
        - {name: TROUPE_LEADER_ELECTION_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        - {name: TROUPE_WAIT_FOR_CRDS, value: "true"}
        - {name: TROUPE_METRICS_BIND_ADDRESS, value: ":8080"}
        - {name: TROUPE_HEALTH_PROBE_BIND_ADDRESS, value: ":8081"}
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 512Mi}}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: probes, containerPort: 8081}
        - {name: webhook, containerPort: 9443}
        startupProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 60}
        livenessProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /readyz, port: probes}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}
        volumeMounts:
        - {name: plugins, mountPath: /plugins, readOnly: true}
        - {name: tmp, mountPath: /tmp}
      volumes:
      - {name: plugins, emptyDir: {}}
      - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: troupe-optimize
  namespace: troupe-system
  labels: {app.kubernetes.io/name: troupe-optimize, app.kubernetes.io/part-of: troupe, app.kubernetes.io/component: controller}
spec:
  selector: {app.kubernetes.io/name: troupe-optimize}
  # One family that is not ready must not take away another's webhook, or the metrics.
  publishNotReadyAddresses: true
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
  - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: troupe-optimize
  namespace: troupe-system
  labels: {app.kubernetes.io/name: troupe-optimize, app.kubernetes.io/part-of: troupe, app.kubernetes.io/component: controller}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: troupe-optimize}}
  maxUnavailable: 1
  # A replica is unready while a right or a CRD is missing, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
