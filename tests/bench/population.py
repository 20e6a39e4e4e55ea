"""The objects that a benchmark cluster is cloned from: nodes and pods as full as real ones.

The constants below are placeholders. Each clone gets a value of the same length in their place.
"""

import json
import random
import subprocess

from tests.support import build
from tests.support.build import HOSTNAME, ZONE

NODE, WORKLOAD, REPLICA, ZONE_NAME = "node-qqqqq", "svc-wwwww", "zzzzzz", "zone-q"
ADDRESS, MEMORY, CPU = "10.111.111.111", "1000001Ki", "777m"
NAMESPACES = [f"team-{number:02}" for number in range(40)]
MACHINES = (
    ("gke", "n2-standard-16", 16, "64Gi", {"cloud.google.com/gke-nodepool": "main"}, "v1.34.3-gke.1"),
    ("gke", "n2-highmem-16", 16, "128Gi", {"cloud.google.com/gke-nodepool": "highmem"}, "v1.34.3-gke.1"),
    ("eks", "m5.4xlarge", 16, "64Gi", {"eks.amazonaws.com/nodegroup": "general"}, "v1.34.3-eks-1"),
)
_TIME = "2026-01-01T00:00:00Z"


def node(provider, machine, cpus, memory, labels, version):
    plan = f"kubectl-units plan --provider {provider} --cpu {cpus} --memory {memory} --disk 200Gi -o json"
    offer = json.loads(subprocess.check_output(plan.split()))["predicted"]
    capacity, allocatable = (
        {name: f"{value}m" if name == "cpu" else value for name, value in offer[side].items() if name != "pid"}
        for side in ("capacity", "allocatable")
    )
    labels = {"node.kubernetes.io/instance-type": machine, "kubernetes.io/os": "linux", **labels}
    labels |= {f"example.invalid/feature-{number}": "true" for number in range(12)}
    made = build.node(NODE, allocatable, capacity=capacity, labels=labels, zone=ZONE_NAME)
    made["metadata"]["annotations"] = {"csi.volume.kubernetes.io/nodeid": json.dumps({"disks": f"instances/{NODE}"})}
    made["status"]["nodeInfo"] = {"kubeletVersion": version, "osImage": "Linux", "operatingSystem": "linux"}
    made["status"]["addresses"] = [{"type": "InternalIP", "address": ADDRESS}]
    made["status"]["conditions"] += [
        {"type": name, "status": "False", "reason": f"KubeletHasNo{name}", "lastHeartbeatTime": _TIME}
        for name in ("MemoryPressure", "DiskPressure", "PIDPressure")
    ]
    made["status"]["images"] = [
        {"names": [f"example.invalid/image-{number}@sha256:{number:064}"], "sizeBytes": 10**8} for number in range(30)
    ]
    return made


def _container(dice, name, requests, limits):
    probe = {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 10}
    env = [{"name": f"SETTING_{n}", "value": f"{dice.getrandbits(96):x}"} for n in range(dice.randint(3, 20))]
    if dice.random() < 0.15:
        env.append({"name": "JAVA_TOOL_OPTIONS", "value": f"-Xmx{dice.choice((64, 256, 512))}m"})
    return build.container(
        name,
        requests,
        limits,
        image=f"example.invalid/{WORKLOAD}/{name}:1.{dice.randint(0, 99)}",
        args=[f"--service={WORKLOAD}", "--port=8080"],
        env=env,
        ports=[{"containerPort": 8080}],
        readinessProbe=probe,
        livenessProbe=probe,
        volumeMounts=[{"name": f"kube-api-access-{REPLICA}", "mountPath": "/var/run/secrets/account"}],
    )


def _status(spec):
    def of(container):
        return {
            "name": container["name"],
            "image": container["image"],
            "imageID": f"{container['image']}@sha256:{0:064}",
            "containerID": f"containerd://{REPLICA * 10}",
            "ready": True,
            "restartCount": 0,
            "state": {"running": {"startedAt": _TIME}},
            "resources": container["resources"],
            "allocatedResources": container["resources"]["requests"],
        }

    names = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    return {
        "phase": "Running",
        "podIP": ADDRESS,
        "startTime": _TIME,
        "conditions": [{"type": name, "status": "True", "lastTransitionTime": _TIME} for name in names],
        "containerStatuses": list(map(of, spec["containers"])),
    }


def _pod(dice, namespace, kind, requests, limits, **spec):
    owner = f"{WORKLOAD}-7d9f8c6b5" if kind == "ReplicaSet" else WORKLOAD
    labels = {"app": WORKLOAD, "team": namespace, "pod-template-hash": "7d9f8c6b5"}
    if kind == "StatefulSet":
        labels["statefulset.kubernetes.io/pod-name"] = f"{owner}-{REPLICA}"
    token = {"projected": {"sources": [{"configMap": {"name": "kube-root-ca.crt"}}]}}
    made = build.pod(
        f"{owner}-{REPLICA}",
        labels=labels,
        owner=f"{kind}/{owner}",
        namespace=namespace,
        containers=[_container(dice, "app", requests, limits)],
        volumes=[{"name": f"kube-api-access-{REPLICA}", **token}, {"name": "settings", "configMap": {"name": "c"}}],
        **spec,
    )
    made["metadata"]["annotations"] = {"prometheus.io/scrape": "true", "checksum/config": f"{dice.getrandbits(256):x}"}
    return made


def running_pod(number, *, daemon=False, unique=False):
    """With `unique`, the app container's figures are placeholders too."""
    dice = random.Random(number)
    memory = dice.choice(("128Mi",) if daemon else ("256Mi", "512Mi", "512M", "1Gi", "1536Mi", "2Gi", "4Gi"))
    requests = {"cpu": CPU, "memory": MEMORY} if unique else {"cpu": f"{dice.randint(1, 10) * 50}m", "memory": memory}
    limits = dice.choice(({}, requests, {"memory": requests["memory"]}, {"memory": "6Gi"}))
    if not unique and dice.random() < 0.05:
        requests = limits = {}
    kind = "DaemonSet" if daemon else "StatefulSet" if dice.random() < 0.05 else "ReplicaSet"
    made = _pod(dice, dice.choice(NAMESPACES), kind, requests, limits, nodeName=NODE)
    spec = made["spec"]
    if dice.random() < 0.3:
        spec["containers"].append(_container(dice, "proxy", {"cpu": "50m", "memory": "128Mi"}, {"memory": "256Mi"}))
    if dice.random() < 0.2:
        spec["initContainers"] = [build.container("setup", {"cpu": "100m", "memory": "256Mi"})]
    if dice.random() < 0.1:
        spec["affinity"] = build.required("podAntiAffinity", build.term(HOSTNAME, WORKLOAD))
    if dice.random() < 0.15:
        spec["topologySpreadConstraints"] = [build.spread(ZONE, app=WORKLOAD)]
    return {**made, "status": _status(spec)}


def placement(app):
    """Spread over zones, one replica to a node, and in a zone that has pods of its team."""
    company = {"topologyKey": ZONE, "labelSelector": build.selector(team=NAMESPACES[0])}
    affinity = build.required("podAntiAffinity", build.term(HOSTNAME, app)) | build.required("podAffinity", company)
    return {"topologySpreadConstraints": [build.spread(ZONE, app=app)], "affinity": affinity}


def waiting_pod(number):
    """In turn: short of room, the same with spread and affinity, too big, and barred by a selector."""
    requests = {"cpu": f"{12000 + number * 10}m", "memory": "200Gi" if number % 4 == 2 else "40Gi"}
    spec = ({}, placement(WORKLOAD), {}, {"nodeSelector": {"accelerator": "none"}})[number % 4]
    refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": _TIME}
    made = _pod(random.Random(number), NAMESPACES[0], "ReplicaSet", requests, {}, **spec)
    return {**made, "status": {"conditions": [{**refusal, "message": "0 nodes are available"}]}}


def with_storage(item):
    """A node with its attach limit, or a pod with a zonal volume of its own, as a StatefulSet's has."""
    driver, name = "disks.example.invalid", f"data-{WORKLOAD}-{REPLICA}"
    if item["kind"] == "Node":
        drivers = [{"name": driver, "nodeID": NODE, "allocatable": {"count": 25}}]
        return [item, build.named("CSINode", NODE, spec={"drivers": drivers})]
    volume, claim = build.bound(name, at=(ZONE, ZONE_NAME))
    claim["metadata"]["namespace"] = item["metadata"]["namespace"]
    item["spec"]["volumes"] += build.mounts(name)
    if "nodeName" not in item["spec"]:
        return [item, volume, claim]
    attached = {"attacher": driver, "nodeName": NODE, "source": {"persistentVolumeName": volume["metadata"]["name"]}}
    return [item, volume, claim, build.named("VolumeAttachment", name, spec=attached)]


def deployment(name, **spec):
    made = build.workload("Deployment", name, build.pod(name, {"cpu": "500m", "memory": "1536Mi"}, **spec), replicas=0)
    made["metadata"]["namespace"] = NAMESPACES[0]
    return made
