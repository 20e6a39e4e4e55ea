# Everything that `kubectl units` reads, except for --kubelet: see docs/permissions.md before granting that.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-units
rules:
- apiGroups: [""]
  resources:
  - nodes
  - pods
  - namespaces
  - events
  - limitranges
  - resourcequotas
  - persistentvolumeclaims
  - persistentvolumes
  - replicationcontrollers
  - podtemplates
  verbs: [list]
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets, daemonsets]
  verbs: [list]
- apiGroups: [batch]
  resources: [jobs, cronjobs]
  verbs: [list]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
  verbs: [list]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [list]
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [list]
- apiGroups: [metrics.k8s.io]
  resources: [nodes, pods]
  verbs: [list]
