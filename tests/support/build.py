"""Short ways to write Kubernetes objects."""

ZONE, HOSTNAME = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
KI, MI, GI = 2**10, 2**20, 2**30


def figures(values):
    return {{"disk": "ephemeral-storage"}.get(name, name): str(value) for name, value in values.items()}


def container(name="app", requests=None, limits=None, **fields):
    resources = {"requests": figures(requests or {}), "limits": figures(limits or {})}
    return {"name": name, "image": "example.invalid/app", "resources": resources, **fields}


def sidecar(name="sidecar", requests=None, limits=None):
    return container(name, requests, limits, restartPolicy="Always")


def pod(name="p", requests=None, *, node=None, labels=None, owner=None, namespace=None, status=None, **spec):
    metadata = {"name": name, "labels": labels or {}}
    if namespace:
        metadata["namespace"] = namespace
    if owner:
        kind, _, owner_name = owner.partition("/")
        # Not a real API group, so that no real controller adopts or releases the pod.
        reference = {"apiVersion": "example.invalid/v1", "kind": kind, "name": owner_name, "uid": "0"}
        metadata["ownerReferences"] = [{**reference, "controller": True}]
    extended = {key: value for key, value in (requests or {}).items() if "/" in key or "hugepages" in key}
    spec = {"containers": [container("app", requests, extended)], **({"nodeName": node} if node else {}), **spec}
    return {"kind": "Pod", "metadata": metadata, "spec": spec, **({"status": status} if status else {})}


def node(name="n", allocatable=None, *, capacity=None, labels=None, zone=None, taints=(), info=None, **spec):
    allocatable = figures({"cpu": 4, "memory": "8Gi", "pods": 110, **(allocatable or {})})
    return {
        "kind": "Node",
        "metadata": {"name": name, "labels": {HOSTNAME: name, **({ZONE: zone} if zone else {}), **(labels or {})}},
        "spec": {"taints": [taint(text) for text in taints], **spec},
        "status": {
            "capacity": {**allocatable, **figures(capacity or {})},
            "allocatable": allocatable,
            "conditions": [{"type": "Ready", "status": "True"}],
            "nodeInfo": info or {},
        },
    }


def gke_node(name="n", **fields):
    """An n2-standard-4 with a 100 GB disk."""
    return node(
        name,
        {"cpu": "3920m", "memory": "13591652Ki", "disk": 47060071478},
        capacity={"cpu": 4, "memory": "16380004Ki", "disk": "98831908Ki"},
        labels={"node.kubernetes.io/instance-type": "n2-standard-4", "cloud.google.com/gke-nodepool": "main"},
        info={"kubeletVersion": "v1.34.3-gke.1"},
        **fields,
    )


def taint(text):
    pair, _, effect = text.partition(":")
    key, _, value = pair.partition("=")
    return {"key": key, "value": value, "effect": effect or "NoSchedule"}


def workload(kind, name, template, annotations=None, **spec):
    labels = {"app": name, **template["metadata"]["labels"]}
    body = {"metadata": {"labels": labels, "annotations": annotations or {}}, "spec": template["spec"]}
    selector = {} if kind == "Job" else {"selector": {"matchLabels": {"app": name}}}
    return {"kind": kind, "metadata": {"name": name}, "spec": {**selector, "template": body, **spec}}


def named(kind, name, **fields):
    return {"kind": kind, "metadata": {"name": name}, **fields}


def selector(**labels):
    return {"matchLabels": labels}


def spread(key, skew=1, app="web", **fields):
    constraint = {"topologyKey": key, "maxSkew": skew, "whenUnsatisfiable": "DoNotSchedule"}
    return {**constraint, "labelSelector": selector(app=app), **fields}


def required(kind, *terms):
    """`kind` is podAffinity, podAntiAffinity or nodeAffinity."""
    value = {"nodeSelectorTerms": list(terms)} if kind == "nodeAffinity" else list(terms)
    return {kind: {"requiredDuringSchedulingIgnoredDuringExecution": value}}


def term(key, app="web", **fields):
    return {"topologyKey": key, "labelSelector": selector(app=app), **fields}


def expression(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


def mounts(*claims):
    return [{"name": f"v{index}", "persistentVolumeClaim": {"claimName": name}} for index, name in enumerate(claims)]


def claim(name, storage_class="", size="1Gi", modes=("ReadWriteOnce",), **spec):
    wanted = {"storageClassName": storage_class, "accessModes": list(modes), **spec}
    return named("PersistentVolumeClaim", name, spec={**wanted, "resources": {"requests": {"storage": size}}})


def volume(name, storage_class="", size="1Gi", modes=("ReadWriteOnce",), at=None, labels=None, **spec):
    """`at` is a label and its value, to which the volume is tied."""
    spec = {"storageClassName": storage_class, "accessModes": list(modes), "capacity": {"storage": size}, **spec}
    if "local" not in spec:
        spec["csi"] = {"driver": "disks.example.invalid", "volumeHandle": name}
    if at:
        spec["nodeAffinity"] = {
            "required": {"nodeSelectorTerms": [{"matchExpressions": [expression(at[0], "In", at[1])]}]}
        }
    return {"kind": "PersistentVolume", "metadata": {"name": name, "labels": labels or {}}, "spec": spec}


def bound(name, modes=("ReadWriteOnce",), **fields):
    """A volume and the claim that is bound to it."""
    own = claim(name, modes=modes, volumeName=f"pv-{name}")
    own["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    return volume(f"pv-{name}", modes=modes, **fields), own
