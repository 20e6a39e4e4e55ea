# An invented cluster for --demo. It mixes providers, pool-b-1 holds back 1 GiB more than GKE should,
# and prod/report-7d9 fits nowhere because of its init container.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: pool-a-1
    labels:
      kubernetes.io/hostname: pool-a-1
      topology.kubernetes.io/zone: zone-a
      node.kubernetes.io/instance-type: n2-standard-4
      cloud.google.com/gke-nodepool: pool-a
  status:
    capacity: {cpu: "4", memory: 16380004Ki, ephemeral-storage: 98831908Ki, pods: "110"}
    allocatable: {cpu: 3920m, memory: 13591652Ki, ephemeral-storage: "47060071478", pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.34.3-gke.1200, osImage: Container-Optimized OS from Google}
- apiVersion: v1
  kind: Node
  metadata:
    name: pool-b-1
    labels:
      kubernetes.io/hostname: pool-b-1
      topology.kubernetes.io/zone: zone-b
      node.kubernetes.io/instance-type: n2-standard-4
      cloud.google.com/gke-nodepool: pool-b
  status:
    capacity: {cpu: "4", memory: 16380004Ki, ephemeral-storage: 98831908Ki, pods: "110"}
    allocatable: {cpu: 3920m, memory: 12543076Ki, ephemeral-storage: "47060071478", pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.34.3-gke.1200, osImage: Container-Optimized OS from Google}
- apiVersion: v1
  kind: Node
  metadata:
    name: batch-1
    labels:
      kubernetes.io/hostname: batch-1
      topology.kubernetes.io/zone: zone-a
      node.kubernetes.io/instance-type: m6i.xlarge
      eks.amazonaws.com/nodegroup: batch
  spec:
    taints: [{key: dedicated, value: batch, effect: NoSchedule}]
  status:
    capacity: {cpu: "4", memory: 15988400Ki, ephemeral-storage: 83808236Ki, pods: "58"}
    allocatable: {cpu: 3920m, memory: 14971568Ki, ephemeral-storage: "76163928346", pods: "58"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.34.2-eks-5a1c9e0, osImage: Amazon Linux 2023}
- apiVersion: v1
  kind: Node
  metadata:
    name: legacy-1
    labels:
      kubernetes.io/hostname: legacy-1
      topology.kubernetes.io/zone: zone-b
      node.kubernetes.io/instance-type: b3c.4x16.encrypted
      ibm-cloud.kubernetes.io/worker-pool-name: legacy
      ibm-cloud.kubernetes.io/iaas-provider: softlayer
  spec:
    unschedulable: true
    taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]
  status:
    capacity: {cpu: "4", memory: 15800Mi, ephemeral-storage: 102609848Ki, pods: "110"}
    allocatable: {cpu: 3910m, memory: 13096Mi, ephemeral-storage: "93913280025", pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.33.5+IKS, osImage: Ubuntu 24.04 LTS}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: kube-system
    name: log-agent-4kq7z
    labels: {app: log-agent}
    ownerReferences: [{kind: DaemonSet, name: log-agent, controller: true}]
  spec:
    nodeName: pool-a-1
    tolerations: [{operator: Exists}]
    containers: &log-agent
    - name: agent
      resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 256Mi}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: kube-system
    name: log-agent-9wd2m
    labels: {app: log-agent}
    ownerReferences: [{kind: DaemonSet, name: log-agent, controller: true}]
  spec:
    nodeName: pool-b-1
    tolerations: [{operator: Exists}]
    containers: *log-agent
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: kube-system
    name: log-agent-h6tbx
    labels: {app: log-agent}
    ownerReferences: [{kind: DaemonSet, name: log-agent, controller: true}]
  spec:
    nodeName: batch-1
    tolerations: [{operator: Exists}]
    containers: *log-agent
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: kube-system
    name: log-agent-r8v5c
    labels: {app: log-agent}
    ownerReferences: [{kind: DaemonSet, name: log-agent, controller: true}]
  spec:
    nodeName: legacy-1
    tolerations: [{operator: Exists}]
    containers: *log-agent
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: prod
    name: api-5c7f9d8b6-x2k4p
    labels: {app: api, pod-template-hash: 5c7f9d8b6}
    ownerReferences: [{kind: ReplicaSet, name: api-5c7f9d8b6, controller: true}]
  spec:
    nodeName: pool-a-1
    containers: &api
    - name: api
      resources: {requests: {cpu: 500m, memory: 2Gi}, limits: {cpu: 500m, memory: 2Gi}}
      env: [{name: JAVA_TOOL_OPTIONS, value: -Xmx1792m}]
  status:
    phase: Running
    containerStatuses: [{name: api, lastState: {terminated: {reason: OOMKilled}}}]
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: prod
    name: api-5c7f9d8b6-m7n9q
    labels: {app: api, pod-template-hash: 5c7f9d8b6}
    ownerReferences: [{kind: ReplicaSet, name: api-5c7f9d8b6, controller: true}]
  spec:
    nodeName: pool-b-1
    containers: *api
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: prod
    name: cache-0
    labels: {app: cache}
    ownerReferences: [{kind: StatefulSet, name: cache, controller: true}]
  spec:
    nodeName: pool-b-1
    containers:
    - name: cache
      resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {cpu: 250m, memory: 1Gi}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: prod
    name: search-0
    labels: {app: search}
    ownerReferences: [{kind: StatefulSet, name: search, controller: true}]
  spec:
    nodeName: pool-a-1
    containers:
    - name: search
      resources: {requests: {cpu: "2", memory: 8Gi, ephemeral-storage: 20Gi}, limits: {memory: 8Gi}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: prod
    name: web-6b8d4f7c9-c5j8w
    labels: {app: web, pod-template-hash: 6b8d4f7c9}
    ownerReferences: [{kind: ReplicaSet, name: web-6b8d4f7c9, controller: true}]
  spec:
    nodeName: pool-a-1
    containers: &web
    - name: web
      resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 1536Mi}}
    - name: proxy
      resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {memory: 512M}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: prod
    name: web-6b8d4f7c9-t3z6f
    labels: {app: web, pod-template-hash: 6b8d4f7c9}
    ownerReferences: [{kind: ReplicaSet, name: web-6b8d4f7c9, controller: true}]
  spec:
    nodeName: pool-b-1
    containers: *web
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: prod
    name: queue-0
    labels: {app: queue}
    ownerReferences: [{kind: StatefulSet, name: queue, controller: true}]
  spec:
    nodeName: pool-b-1
    containers:
    - name: queue
      resources: {requests: {cpu: 500m, memory: 1664Mi}, limits: {memory: 1664Mi}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: data
    name: etl-w4p2d
    labels: {app: etl}
    ownerReferences: [{kind: Job, name: etl, controller: true}]
  spec:
    nodeName: batch-1
    tolerations: [{key: dedicated, value: batch}]
    containers:
    - name: etl
      resources: {requests: {cpu: "2", memory: 10Gi}, limits: {memory: 10Gi}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: data
    name: notebook-0
    labels: {app: notebook}
    ownerReferences: [{kind: StatefulSet, name: notebook, controller: true}]
  spec:
    nodeName: pool-b-1
    containers:
    - name: notebook
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: prod
    name: report-7d9
    labels: {app: report}
    ownerReferences: [{kind: Job, name: report, controller: true}]
  spec:
    initContainers:
    - name: migrate
      resources: {requests: {cpu: 500m, memory: 6656Mi}, limits: {memory: 6656Mi}}
    containers:
    - name: report
      resources: {requests: {cpu: 500m, memory: 2Gi}, limits: {memory: 2Gi}}
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: "False"
      reason: Unschedulable
      lastTransitionTime: "2027-01-04T03:00:00Z"
      message: >-
        0/4 nodes are available: 1 node(s) had untolerated taint(s), 1 node(s) were unschedulable,
        2 Insufficient memory.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {namespace: prod, name: web}
  spec:
    replicas: 2
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: {containers: *web}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {namespace: prod, name: compute}
  status:
    hard: {requests.memory: 64Gi}
    used: {requests.memory: 23936Mi}
- apiVersion: v1
  kind: LimitRange
  metadata: {namespace: prod, name: ceiling}
  spec:
    limits: [{type: PersistentVolumeClaim, max: {storage: 1Ti}}]
- {apiVersion: v1, kind: Namespace, metadata: {name: prod}}
- {apiVersion: v1, kind: Namespace, metadata: {name: data}}
- {apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: pool-a-1}
  usage: {cpu: 1150m, memory: 5320Mi}
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: pool-b-1}
  usage: {cpu: 960m, memory: 6410Mi}
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: batch-1}
  usage: {cpu: 2010m, memory: 9900Mi}
- apiVersion: metrics.k8s.io/v1beta1
  kind: NodeMetrics
  metadata: {name: legacy-1}
  usage: {cpu: 90m, memory: 1150Mi}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {namespace: prod, name: api-5c7f9d8b6-x2k4p}
  containers:
  - {name: api, usage: {cpu: 410m, memory: 1990Mi}}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {namespace: prod, name: api-5c7f9d8b6-m7n9q}
  containers:
  - {name: api, usage: {cpu: 380m, memory: 1930Mi}}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {namespace: prod, name: search-0}
  containers:
  - {name: search, usage: {cpu: 320m, memory: 900Mi}}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {namespace: prod, name: cache-0}
  containers:
  - {name: cache, usage: {cpu: 40m, memory: 810Mi}}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {namespace: prod, name: queue-0}
  containers:
  - {name: queue, usage: {cpu: 120m, memory: 390Mi}}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {namespace: prod, name: web-6b8d4f7c9-c5j8w}
  containers:
  - {name: web, usage: {cpu: 180m, memory: 1210Mi}}
  - {name: proxy, usage: {cpu: 12m, memory: 70Mi}}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {namespace: prod, name: web-6b8d4f7c9-t3z6f}
  containers:
  - {name: web, usage: {cpu: 150m, memory: 940Mi}}
  - {name: proxy, usage: {cpu: 9m, memory: 66Mi}}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {namespace: kube-system, name: log-agent-4kq7z}
  containers:
  - {name: agent, usage: {cpu: 25m, memory: 140Mi}}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {namespace: kube-system, name: log-agent-9wd2m}
  containers:
  - {name: agent, usage: {cpu: 22m, memory: 131Mi}}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {namespace: data, name: notebook-0}
  containers:
  - {name: notebook, usage: {cpu: 5m, memory: 620Mi}}
