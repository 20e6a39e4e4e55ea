"""Seeded random pods and clusters that between them exercise every rule."""

from tests.support import build
from tests.support.build import HOSTNAME, ZONE, expression

GPU, DRIVER = "example.invalid/gpu", "disks.example.invalid"
APPS, ZONES = ("web", "db", "cache"), ("a", "b", "c")
# Each list rises, so that a later entry is a valid limit for an earlier one.
MEMORY = ("0", "1000001", "0.1Gi", "129e6", "200M", "256Mi", "0.3Gi", "1Gi", "1.2Gi", "1536Mi")
CPU = ("0", "100u", "10m", "0.05", "125m", "333m", "0.5", "1")


def _resources(rng, exact):
    requests, limits = {}, {}
    for name, steps in (("cpu", CPU), ("memory", MEMORY)):
        low = rng.randrange(1 if exact else 0, len(steps))
        if exact or rng.random() < 0.5:
            limits[name] = steps[low if exact else rng.randrange(low, len(steps))]
        if rng.random() < 0.7:
            requests[name] = steps[low]
    return requests, limits


def sized(rng):
    """The parts of a pod spec that decide its size and its QoS class."""
    exact = rng.random() < 0.25
    if rng.random() < 0.08:
        return {"containers": [build.container()]}
    spec = {
        "containers": [build.container(f"app-{i}", *_resources(rng, exact)) for i in range(rng.randint(1, 3))],
        "initContainers": [
            rng.choice((build.container, build.sidecar))(f"init-{i}", *_resources(rng, exact))
            for i in range(rng.choice((0, 0, 1, 2, 3)))
        ],
    }
    if rng.random() < 0.2:
        spec["runtimeClassName"] = "sandboxed"
    if rng.random() < 0.15:
        whole = {"cpu": "6", "memory": "9.3Gi"}
        spec["resources"] = rng.choice(
            ({"requests": whole, "limits": whole}, {"limits": whole}, {"requests": {"memory": "9.3Gi"}})
        )
    return spec


SANDBOXED = build.named(
    "RuntimeClass", "sandboxed", handler="sandbox", overhead={"podFixed": {"cpu": "15m", "memory": "0.05Gi"}}
)


def _node(rng, index):
    offer = {
        "cpu": rng.choice(("2", "3920m", "8")),
        "memory": rng.choice(("3Gi", "7.3Gi", "13591652Ki")),
        "disk": rng.choice(("10Gi", "40Gi")),
        "pods": rng.choice((3, 8, 110, 110)),
        **({GPU: 2} if rng.random() < 0.3 else {}),
        **({"hugepages-2Mi": "64Mi"} if rng.random() < 0.3 else {}),
    }
    labels = {"disk": rng.choice(("ssd", "hdd")), "generation": str(rng.randint(1, 5))}
    taints = [
        text
        for text, chance in (
            ("dedicated=batch:NoSchedule", 0.15),
            ("spot:NoExecute", 0.1),
            ("soft=x:PreferNoSchedule", 0.2),
            ("node.kubernetes.io/memory-pressure:NoSchedule", 0.05),
        )
        if rng.random() < chance
    ]
    zone = rng.choice(ZONES) if rng.random() < 0.92 else None
    return build.node(f"n{index}", offer, zone=zone, labels=labels, taints=taints, unschedulable=rng.random() < 0.1)


def _pod_selector(rng):
    return rng.choice(
        (
            *[build.selector(app=app) for app in APPS * 2],
            {"matchExpressions": [expression("app", rng.choice(("In", "NotIn")), *rng.sample(APPS, 2))]},
            {"matchExpressions": [expression("track", rng.choice(("Exists", "DoesNotExist")))]},
            {},
        )
    )


def _term(rng, other_namespace, keys=(HOSTNAME, ZONE, "disk")):
    scope = rng.choice(
        (
            *[{}] * 4,
            {"namespaces": [other_namespace]},
            {"namespaceSelector": {}},
            {"namespaceSelector": build.selector(tier="gold")},
        )
    )
    term = {"topologyKey": rng.choice(keys), "labelSelector": _pod_selector(rng), **scope}
    if rng.random() < 0.15 and "matchLabels" in term["labelSelector"]:
        term[rng.choice(("matchLabelKeys", "mismatchLabelKeys"))] = ["track"]
    return term


def _port(rng):
    address = rng.choice(("", "", "0.0.0.0", "10.0.0.1", "10.0.0.2"))
    return {
        "containerPort": 80,
        "hostPort": rng.choice((80, 81)),
        "protocol": rng.choice(("TCP", "TCP", "UDP")),
        "hostIP": address,
    }


def _inline_disk(rng):
    source = {"targetPortal": "10.0.0.9:3260", "iqn": "iqn.2001-04.invalid.example:one", "lun": 0}
    return {"name": "inline", "iscsi": {**source, "readOnly": rng.random() < 0.5}}


def _labels(rng):
    return {"app": rng.choice(APPS), **({"track": rng.choice(("old", "new"))} if rng.random() < 0.5 else {})}


def _storage(rng, nodes):
    objects = [
        build.named(
            "StorageClass",
            "local",
            provisioner="kubernetes.io/no-provisioner",
            volumeBindingMode="WaitForFirstConsumer",
        ),
        build.named("StorageClass", "eager", provisioner=DRIVER),
        build.named(
            "StorageClass",
            "zonal",
            provisioner=DRIVER,
            volumeBindingMode="WaitForFirstConsumer",
            allowedTopologies=[{"matchLabelExpressions": [{"key": ZONE, "values": rng.sample(ZONES, 2)}]}],
        ),
        build.named("CSIDriver", DRIVER, spec={"storageCapacity": True}),
    ]
    for zone in ZONES:
        offer = {"storageClassName": "zonal", "nodeTopology": {"matchLabels": {ZONE: zone}}}
        objects.append(build.named("CSIStorageCapacity", zone, **offer, capacity=rng.choice(("2Gi", "20Gi"))))
    for name in nodes:
        driver = {"name": DRIVER, "nodeID": name, "allocatable": {"count": rng.choice((1, 1, 2, 8))}}
        objects.append(build.named("CSINode", name, spec={"drivers": [driver]}))
    for name in rng.sample(nodes, 3):
        size = rng.choice(("1Gi", "5Gi"))
        objects.append(build.volume(f"local-{name}", "local", size, at=(HOSTNAME, name), local={"path": "/data"}))
    for index in range(3):
        objects += build.bound(f"tied-{index}", at=(ZONE, rng.choice(ZONES)))
        objects += build.bound(f"labelled-{index}", labels={ZONE: "__".join(rng.sample(ZONES, rng.randint(1, 2)))})
        objects += build.bound(f"free-{index}")
    objects += build.bound("solo", modes=("ReadWriteOncePod",))
    return [*objects, build.claim("waiting", "eager")]


def cluster(rng, namespace, other_namespace):
    nodes = [_node(rng, index) for index in range(rng.randint(3, 9))]
    names = [node["metadata"]["name"] for node in nodes]
    objects = [*nodes, *_storage(rng, names)]
    for index in range(len(nodes) * rng.randint(1, 4)):
        requests = {"cpu": rng.choice(CPU), "memory": rng.choice(MEMORY), "disk": rng.choice(("0", "0", "4Gi"))}
        owner = rng.choice(("ReplicaSet/r", "ReplicaSet/r", "ReplicaSet/r", "DaemonSet/d", None))
        home = rng.choice((namespace, namespace, other_namespace))
        pod = build.pod(f"p{index}", requests, node=rng.choice(names), labels=_labels(rng), owner=owner, namespace=home)
        spec = pod["spec"]
        if rng.random() < 0.2:
            spec["containers"][0]["ports"] = [_port(rng)]
        if rng.random() < 0.07:
            spec["affinity"] = build.required("podAntiAffinity", _term(rng, namespace, (HOSTNAME, HOSTNAME, ZONE)))
        if home == namespace and rng.random() < 0.4:
            spec["volumes"] = build.mounts(rng.choice(("free-0", "free-1", "free-2", "solo")))
        elif rng.random() < 0.2:
            spec["volumes"] = [_inline_disk(rng)]
        pod["status"] = {"phase": rng.choice(("Running",) * 8 + ("Pending", "Succeeded", "Failed"))}
        objects.append(pod)
    return objects


def _node_term(rng, nodes):
    if rng.random() < 0.25:
        return {"matchFields": [expression("metadata.name", rng.choice(("In", "In", "NotIn")), rng.choice(nodes))]}
    options = (
        expression(ZONE, rng.choice(("In", "NotIn")), *rng.sample(ZONES, rng.randint(1, 2))),
        expression("generation", rng.choice(("Gt", "Lt")), "3"),
        expression(rng.choice((ZONE, "absent")), rng.choice(("Exists", "DoesNotExist"))),
    )
    return {"matchExpressions": rng.sample(options, rng.randint(1, 2))}


def _spread(rng, key):
    constraint = build.spread(key, rng.choice((1, 1, 2)), labelSelector=_pod_selector(rng))
    for field, values, chance in (
        ("whenUnsatisfiable", ["ScheduleAnyway"], 0.1),
        ("nodeTaintsPolicy", ["Honor"], 0.25),
        ("nodeAffinityPolicy", ["Ignore"], 0.25),
    ):
        if rng.random() < chance:
            constraint[field] = rng.choice(values)
    if constraint["whenUnsatisfiable"] == "DoNotSchedule" and rng.random() < 0.25:
        constraint["minDomains"] = rng.randint(2, 5)
    if "matchLabels" in constraint["labelSelector"] and rng.random() < 0.2:
        constraint["matchLabelKeys"] = ["track"]
    return constraint


def probe(rng, name, nodes, other_namespace, *, pod_level):
    """A pod to schedule, and any claims that are made for it alone."""

    def chance(probability):
        return rng.random() < probability

    requests = {"cpu": rng.choice((*CPU, "2", "3")), "memory": rng.choice((*MEMORY, "2.5Gi", "6Gi", "12Gi"))}
    for resource, sizes, probability in (
        ("disk", ("5Gi", "30Gi"), 0.15),
        (GPU, (1, 3), 0.08),
        ("hugepages-2Mi", ("32Mi",), 0.05),
    ):
        if chance(probability):
            requests[resource] = rng.choice(sizes)
    pod = build.pod(name, requests, labels=_labels(rng), affinity={})
    spec, claims = pod["spec"], []
    if chance(0.25):
        spec |= {key: value for key, value in sized(rng).items() if pod_level or key != "resources"}
    tolerations = (
        {"key": "dedicated", "value": rng.choice(("batch", "other"))},
        {"key": "spot", "operator": "Exists", "effect": rng.choice(("NoExecute", "NoSchedule"))},
        {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"},
        {"operator": "Exists"},
    )
    spec["tolerations"] = [toleration for toleration in tolerations if chance(0.15)]
    if chance(0.2):
        spec["nodeSelector"] = rng.choice(({"disk": "ssd"}, {ZONE: rng.choice(ZONES)}, {HOSTNAME: rng.choice(nodes)}))
    if chance(0.25):
        spec["affinity"] |= build.required("nodeAffinity", *(_node_term(rng, nodes) for _ in range(rng.randint(1, 2))))
    for kind in ("podAffinity", "podAntiAffinity"):
        if chance(0.22):
            spec["affinity"] |= build.required(
                kind, *(_term(rng, other_namespace) for _ in range(rng.choice((1, 1, 2))))
            )
    if chance(0.35):
        spec["topologySpreadConstraints"] = [
            _spread(rng, key) for key in rng.sample((ZONE, HOSTNAME, "disk"), rng.randint(1, 2))
        ]
    if chance(0.25):
        rng.choice(spec["containers"] + spec.get("initContainers", []))["ports"] = [_port(rng)]
    if chance(0.35):
        known = [f"{kind}-{index}" for kind in ("tied", "labelled", "free") for index in range(3)]
        spec["volumes"] = build.mounts(
            *rng.sample([*known, *known[3:], "solo", "waiting", "missing"], rng.randint(1, 2))
        )
    elif chance(0.12):
        claims = [build.claim(f"{name}-data", rng.choice(("local", "zonal")), rng.choice(("1Gi", "4Gi", "30Gi")))]
        spec["volumes"] = build.mounts(f"{name}-data")
    elif chance(0.15):
        spec["volumes"] = [_inline_disk(rng)]
    return pod, claims
