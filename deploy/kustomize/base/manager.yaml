apiVersion: v1
kind: ServiceAccount
metadata: {name: troupe, namespace: troupe-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: troupe, namespace: troupe-system}
spec:
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/name: troupe}}
  template:
    metadata: {labels: {app.kubernetes.io/name: troupe}}
    spec:
      serviceAccountName: troupe
      terminationGracePeriodSeconds: 45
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
        - {name: TROUPE_METRICS_BIND_ADDRESS, value: ":8080"}
        - {name: TROUPE_HEALTH_PROBE_BIND_ADDRESS, value: ":8081"}
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 512Mi}}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: probes, containerPort: 8081}
        - {name: webhook, containerPort: 9443}
        livenessProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 20}
        readinessProbe: {httpGet: {path: /readyz, port: probes}}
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
  name: troupe
  namespace: troupe-system
  labels: {app.kubernetes.io/name: troupe}
spec:
  selector: {app.kubernetes.io/name: troupe}
  # One family that is not ready must not take away another's webhook, or the metrics.
  publishNotReadyAddresses: true
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
  - {name: webhook, port: 443, targetPort: webhook}
