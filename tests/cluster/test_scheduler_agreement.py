"""`why` against the real kube-scheduler, on seeded random clusters and pods.

UNITS_PROBES sets how many pods are tried, and UNITS_KUBERNETES the version.
"""

import copy
import os
import random
import re
import time
from collections import Counter
from contextlib import suppress

from tests.support import build, programs, shapes
from tests.support.api import Refused
from tests.support.control_plane import empty, fresh_namespace
from tests.support.programs import wait_for

PROBES, PROBES_A_CLUSTER = int(os.environ.get("UNITS_PROBES", 300)), 25
MINOR = int(programs.KUBERNETES.split(".")[1])
REASONS = {
    "were unschedulable": "NodeUnschedulable",
    "had untolerated taint": "TaintToleration",
    "Pod's node affinity": "NodeAffinity",
    "plugin(s) [NodeAffinity]": "NodeAffinity",
    "free ports": "NodePorts",
    "no available disk": "VolumeRestrictions",
    "ReadWriteOncePod": "VolumeRestrictions",
    "max volume count": "NodeVolumeLimits",
    "volume node affinity conflict": "VolumeBinding",
    "PersistentVolume's node affinity": "VolumeBinding",
    "persistent volumes to bind": "VolumeBinding",
    "enough free storage": "VolumeBinding",
    "no available volume zone": "VolumeZone",
    "topology spread": "PodTopologySpread",
    "affinity rules": "InterPodAffinity",
}


def their_counts(message):
    body = re.split(r"\. ?(?:no new claims|preemption:|$)", message.partition("available: ")[2])[0]
    counts = Counter()
    for count, reason in re.findall(r"(?:^|, )(\d+) (.*?)(?=, \d|$)", body):
        resource = "pods" if reason == "Too many pods" else reason.partition("Insufficient ")[2]
        counts[resource or next(rule for text, rule in REASONS.items() if text in reason)] += int(count)
    return counts


def our_counts(answer):
    first = [b for node in answer["nodes"] for b in node["blockers"] if b["rule"] == node["blockers"][0]["rule"]]
    # Through 1.31, the nodes that a pod is not pinned to are missing from the message.
    return Counter(b.get("resource") or b["rule"] for b in first if MINOR > 31 or "pinned" not in b["detail"])


def decide(api, pod, claims=()):
    """Create a pod and return the scheduler's decision. Nothing provisions here, so choosing a node counts."""
    name = api.create(pod)["metadata"]["name"]

    def decided():
        for claim in claims:
            annotations = api.get("PersistentVolumeClaim", claim["metadata"]["name"])["metadata"].get("annotations", {})
            if node := annotations.get("volume.kubernetes.io/selected-node"):
                return node, None
        stored = api.get("Pod", name)
        return (stored["spec"].get("nodeName") or stored["status"].get("conditions")) and api.outcome(name)

    return wait_for(decided, name)


def withdraw(api, name, claims):
    api.delete("Pod", name)
    if claims:
        time.sleep(1.3)  # a pod that waits for its volume keeps its place until the scheduler's next poll


def patched(pod, patch):
    pod = copy.deepcopy(pod)
    spec = pod["spec"]
    blocks = [(spec, patch)] if "resources" in patch else []
    for key in ("containers", "initContainers"):
        blocks += [(own, new) for new in patch.get(key, []) for own in spec[key] if own["name"] == new["name"]]
    for own, new in blocks:
        for side, values in new["resources"].items():
            own["resources"].setdefault(side, {}).update(values)
    spec["tolerations"] += patch.get("tolerations", [])
    for new in patch.get("topologySpreadConstraints", []):
        next(own for own in spec["topologySpreadConstraints"] if own["topologyKey"] == new["topologyKey"]).update(new)
    return pod


def binds_after(api, fix, pod, claims, existing):
    """Apply a fix, see whether the real scheduler binds the pod, and put the cluster back."""
    moved = [existing[move["namespace"], move["name"]] for move in fix.get("pods", [])]
    added = []
    if fix["kind"] == "add-node":
        model = existing[None, fix["like"]]
        offer = {name: f"{value}m" if name == "cpu" else value for name, value in fix["allocatable"].items()}
        labels = {**model["metadata"]["labels"], build.HOSTNAME: "added"}
        api.create({**build.node("added", offer, labels=labels), "spec": model["spec"]})
        for other in existing.values():
            owners = other["metadata"].get("ownerReferences", [{}])
            if other["spec"].get("nodeName") == fix["like"] and owners[0].get("kind") == "DaemonSet":
                metadata = {**other["metadata"], "name": other["metadata"]["name"] + "-added"}
                added.append(
                    api.create({**other, "metadata": metadata, "spec": {**other["spec"], "nodeName": "added"}})
                )
        time.sleep(0.1)
    for other in moved:
        api.delete("Pod", other["metadata"]["name"], other["metadata"]["namespace"])
    node, message = decide(api, patched(pod, fix.get("patch", {})), claims)
    for other in moved:
        home, replacement = other["metadata"]["namespace"], {**other, "spec": {**other["spec"], "nodeName": ""}}
        del replacement["status"]
        name = api.create(replacement)["metadata"]["name"]
        assert api.outcome(name, home)[0], f"{name} was moved, and found no node"
        api.delete("Pod", name, home)
    for other in added:
        api.delete("Pod", other["metadata"]["name"], other["metadata"]["namespace"])
    withdraw(api, pod["metadata"]["name"], claims)
    if fix["kind"] == "add-node":
        api.delete("Node", "added")
        time.sleep(0.1)
    if moved:
        api.create(*moved)
    return node, message


def compare(api, live, write, pod, claims, existing, seen):
    name = pod["metadata"]["name"]
    # Asked before the pod exists, so no message of the scheduler's can be on it.
    (answer,) = live("why -o json -f", write([pod], "probe.json")).json["pods"]
    blockers = {node["name"]: node["blockers"] for node in answer["nodes"]}
    chosen, message = decide(api, pod, claims)
    seen[answer["verdict"]] += 1
    if chosen:
        assert (answer["verdict"], blockers[chosen]) == ("fits", [])
        withdraw(api, name, claims)
        return
    assert answer["verdict"] in ("needs-room", "too-big", "barred"), message
    if counts := their_counts(message):
        assert our_counts(answer) == counts, message
        seen.update(counts.keys())
    else:  # refused as a whole, before any node was tried
        assert re.search("persistentvolumeclaim|unbound immediate", message)
        assert all(
            any(b["rule"] == "VolumeBinding" or "pinned" in b["detail"] for b in own) for own in blockers.values()
        )
    (stored,) = live("why -o json", name).json["pods"]
    assert (stored["verdict"], stored["nodes"]) == (answer["verdict"], answer["nodes"])
    assert not stored["scheduler"]["disagrees"], message
    api.delete("Pod", name)
    if stored["fixes"]:
        fix = stored["fixes"][0]
        node, message = binds_after(api, fix, pod, claims, existing)
        assert node, f"after {fix}: {message}"
        seen[fix["kind"]] += 1


def test_blockers_and_first_fixes_agree_with_the_scheduler(api, live, write, record_property):
    with suppress(Refused):
        api.create(shapes.SANDBOXED)
    seen, first_seed = Counter(), int(os.environ.get("UNITS_SEED", 0))
    for seed in range(first_seed, first_seed + PROBES // PROBES_A_CLUSTER):
        rng = random.Random(seed)
        empty(api)
        api.namespace, other = fresh_namespace(api), fresh_namespace(api, {"tier": "gold"})
        objects = shapes.cluster(rng, api.namespace, other)
        api.create(*objects)
        existing = {
            (o["metadata"].get("namespace"), o["metadata"]["name"]): o for o in objects if o["kind"] in ("Pod", "Node")
        }
        nodes = [name for namespace, name in existing if namespace is None]
        for (namespace, name), item in list(existing.items()):
            if namespace and item["status"]["phase"] == "Running" and rng.random() < 0.1:
                api.call("DELETE", f"/api/v1/namespaces/{namespace}/pods/{name}")  # stays Terminating
                del item["metadata"]["labels"]  # its twin on an added node must not count towards a spread
        time.sleep(0.5)  # for the scheduler's informers
        for index in range(PROBES_A_CLUSTER):
            pod, claims = shapes.probe(rng, f"probe-{seed}-{index}", nodes, other, pod_level=MINOR >= 34)
            # Before 1.33 the scheduler overlooks a sidecar's host ports, which still clash on the node.
            for init in pod["spec"].get("initContainers", []) if MINOR < 33 else ():
                init.pop("ports", None)
            if claims:
                api.create(*claims)
                time.sleep(0.1)
            compare(api, live, write, pod, claims, existing, seen)
    record_property("seen", dict(seen))
    print(f"{PROBES} pods on {programs.KUBERNETES}: {dict(seen)}")
    exercised = {*REASONS.values(), "cpu", "memory", "pods", "ephemeral-storage", shapes.GPU}
    assert seen.keys() >= exercised | {
        "fits",
        "needs-room",
        "too-big",
        "barred",
        "lower-request",
        "move-pods",
        "add-node",
    }
