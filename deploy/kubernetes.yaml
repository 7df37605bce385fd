# Three nodes of one application. docs/deployment.md says what to create and change first.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cep
spec:
  replicas: 3
  # The set is for the names that --join needs. Nodes start in any order.
  serviceName: cep-gossip
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: {app: cep}
  template:
    metadata:
      labels: {app: cep}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9100"}
    spec:
      # Kubernetes would set CEP_ variables for each Service, and cep reads those as flags.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: cep}
      containers:
        - name: cep
          image: cep:devel
          args:
            - run
            - /rules/rules.cepx
            - --name=rules
            - --pulsar=pulsar://pulsar-broker:6650
            # The brackets are for an IPv6 address, and do no harm to another.
            - --gossip=[$(POD_IP)]:7946
            - --gossip-key-file=/secrets/gossip-key
            - --join=cep-0.cep-gossip:7946
            - --join=cep-1.cep-gossip:7946
            - --join=cep-2.cep-gossip:7946
            - --http=[$(POD_IP)]:9100
            - --data=/data
            - --memory=512MiB
            - --log-format=json
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          ports:
            - {name: http, containerPort: 9100}
            - {name: gossip-tcp, containerPort: 7946}
            - {name: gossip-udp, containerPort: 7946, protocol: UDP}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: rules, mountPath: /rules, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: rules
          configMap: {name: cep-rules}
        - name: secrets
          secret: {secretName: cep, defaultMode: 0440}
        # The disk is only a cache: all state can be rebuilt from Pulsar.
        - name: data
          emptyDir: {}
---
# Gives each node its name, ready or not.
apiVersion: v1
kind: Service
metadata:
  name: cep-gossip
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: cep}
  ports:
    - {name: gossip-tcp, port: 7946}
    - {name: gossip-udp, port: 7946, protocol: UDP}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cep
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: cep}
