"""Verdicts, safe advice, and what is done about missing data. The rules themselves face the real scheduler."""

import pytest

from tests.support import build
from tests.support.build import GI, ZONE, container, node, pod

OTHER = pod("other", node="nowhere", namespace="other")


@pytest.fixture
def why(saved):
    return lambda *objects, flags="": saved(f"why p -o json {flags}", OTHER, *objects).json["pods"][0]


def kinds(answer):
    return [fix["kind"] for fix in answer["fixes"]]


def metrics(name, memory):
    sample = {"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": {"name": name}}
    return {**sample, "containers": [{"name": "app", "usage": {"memory": memory}}]}


@pytest.mark.parametrize(
    ("status", "verdict", "code"),
    [
        ({"phase": "Running"}, "scheduled", 0),
        ({"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory. "}, "evicted", 1),
        (
            {"phase": "Failed", "reason": "OutOfcpu", "message": "Pod was rejected: Node didn't have enough"},
            "rejected",
            1,
        ),
        (
            {"phase": "Failed", "reason": "Evicted", "message": "Pod was rejected: The node had condition"},
            "rejected",
            1,
        ),
    ],
)
def test_a_pod_that_the_scheduler_is_done_with(saved, status, verdict, code):
    result = saved("why p -o json", pod(node="n", status=status))
    assert (result.json["pods"][0]["verdict"], result.status) == (verdict, code)


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ({"resourceClaims": [{"name": "gpu"}]}, "device claims (gpu)"),
        ({"schedulerName": "volcano"}, 'scheduler "volcano"'),
        ({"volumes": build.mounts("data")}, "no persistentvolumeclaims"),
        (
            {"affinity": build.required("podAntiAffinity", build.term(ZONE, namespaceSelector=build.selector(a="b")))},
            "no namespaces",
        ),
    ],
)
def test_what_cannot_be_checked_is_unknown_and_never_fits(saved, spec, named):
    said = {"conditions": [{"type": "PodScheduled", "message": "its own words"}]}
    objects = [node(), pod("there", node="n", labels={"app": "web"}), pod(status=said, **spec)]
    result = saved("why p", *objects)
    assert result.status == 2
    assert "cannot be judged" in result.first
    assert named in result.first
    assert "its own words" in result.out
    assert saved("fit pod/p -o json", *objects).json["replicas"] is None


def test_every_blocker_is_listed_in_the_schedulers_order(why):
    busy = node("n", {"pods": 0}, taints=["a=b"], unschedulable=True)
    blockers = why(busy, pod("p", {"memory": "9Gi", "cpu": 5}, nodeSelector={"x": "y"}))["nodes"][0]["blockers"]
    assert [(b.get("resource") or b["rule"], b.get("short")) for b in blockers] == [
        ("NodeUnschedulable", None),
        ("TaintToleration", None),
        ("NodeAffinity", None),
        ("pods", 1),
        ("cpu", 1000),
        ("memory", GI),
    ]


def test_a_device_with_capacity_but_none_allocatable(why):
    broken = node("n", {"nvidia.com/gpu": 0}, capacity={"nvidia.com/gpu": 4})
    assert (
        "capacity is 4, but none is allocatable"
        in why(broken, pod("p", {"nvidia.com/gpu": 1}))["nodes"][0]["blockers"][0]["detail"]
    )


@pytest.mark.parametrize(
    "taint",
    [
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/disk-pressure",
        "node-role.kubernetes.io/control-plane",
        "ToBeDeletedByClusterAutoscaler",
    ],
)
def test_system_taints_are_never_tolerated(why, taint):
    assert kinds(why(node(taints=["team=a"]), pod())) == ["tolerate"]
    assert why(node(taints=["team=a", taint]), node("c", unschedulable=True), pod())["fixes"] == []


@pytest.mark.parametrize(
    "pinned",
    [
        {"owner": "DaemonSet/d"},
        {"owner": "Node/a"},
        {"owner": None},
        {"volumes": [{"name": "v", "hostPath": {"path": "/data"}}]},
        {"volumes": [{"name": "v", "emptyDir": {}}]},
        {"volumes": build.mounts("local")},
        {"nodeSelector": {build.HOSTNAME: "a"}},
    ],
)
def test_some_pods_are_never_moved(why, pinned):
    def fixes(**spec):
        holder = pod("holder", {"memory": "2Gi"}, node="a", **{"owner": "ReplicaSet/r", **spec})
        storage = build.bound("local", local={"path": "/data"})
        return kinds(why(node("a"), node("b", {"memory": "3Gi"}), holder, *storage, pod("p", {"memory": "7Gi"})))

    assert "move-pods" in fixes()
    assert "move-pods" not in fixes(**pinned)


def test_a_request_is_never_lowered_below_the_heap_or_current_use(why):
    def lowers(*others, **fields):
        waiting = pod(containers=[container("app", {"memory": "6Gi"}, **fields)], owner="ReplicaSet/r")
        twin = pod("twin", {"memory": "3Gi"}, node="n", owner="ReplicaSet/r")
        return "lower-request" in kinds(why(node(), twin, waiting, *others))

    assert lowers(metrics("twin", "4Gi"), command=["java", "-Xmx4g"])
    assert not lowers(command=["java", "-Xmx5200m"])
    assert not lowers(metrics("twin", "5200Mi"))


def test_usage_names_the_pods_that_reserve_far_more_than_they_use(why):
    objects = [node("n", {"memory": "11G"}), pod("hog", {"memory": "10G"}, node="n"), metrics("hog", "0.7G")]
    notes = why(*objects, pod("p", {"memory": "2G"}), flags="--usage")["notes"]
    assert any("default/hog 9.31 GiB (uses only 0.65 GiB)" in note for note in notes)


def test_the_providers_reservation_is_named_when_the_node_looks_big_enough(why):
    notes = why(build.gke_node(), pod("p", {"memory": "14Gi"}))["notes"]
    assert (
        "n looks big enough at 16.00 GiB, but gke and the system reserve 3.04 GiB of that: 12.96 GiB is allocatable."
        in notes
    )


def test_whether_preemption_could_help(why):
    def note(**spec):
        return why(node(), pod("low", {"memory": "6Gi"}, node="n", priority=5), pod("p", {"memory": "4Gi"}, **spec))[
            "notes"
        ][-1]

    assert note(priority=6).startswith("Preemption could help")
    assert note(priority=5).startswith("Preemption cannot help")
    assert note(priority=6, preemptionPolicy="Never").startswith("Preemption cannot help")


def test_no_nodes(saved):
    assert "the saved cluster has no nodes" in saved("nodes", pod()).error
    assert saved("why p", pod()).status == 2


@pytest.mark.parametrize(
    ("annotations", "disk"),
    [
        ({}, 5 * GI),
        ({"ephemeral-storage-limit": "2Gi"}, 2 * GI),
        ({"ephemeral-storage-limit": "0"}, 5 * GI),
        ({"ephemeral-storage-request": "0"}, None),
    ],
)
def test_gcsfuse_annotations(units, write, annotations, disk):
    annotations = {f"gke-gcsfuse/{key}": value for key, value in {"volumes": "true", **annotations}.items()}
    manifest = write([build.workload("Deployment", "web", pod(), annotations)])
    assert units("fit --demo -o json -f", manifest).json["requests"].get("ephemeral-storage") == disk


def test_a_workload_is_sized_from_its_live_pod_and_a_mesh_is_warned_of(saved):
    meshed = {"kind": "Namespace", "metadata": {"name": "default", "labels": {"istio-injection": "enabled"}}}
    objects = [node(), OTHER, meshed, build.workload("StatefulSet", "web", pod(requests={"memory": "1Gi"}))]
    bare = saved("fit sts/web -o json", *objects)
    assert (bare.json["replicas"], "Istio would inject" in bare.err) == (8, True)
    proxy = [build.sidecar("istio-proxy", {"memory": "1Gi"})]
    live = pod(
        "web-0", {"memory": "1Gi"}, node="n", owner="StatefulSet/web", labels={"app": "web"}, initContainers=proxy
    )
    sized = saved("fit statefulset web -o json", *objects, live)
    assert (sized.json["replicas"], "Istio" in sized.err) == (3, False)


def test_without_a_zone_displaced_pods_are_placed_first(saved):
    objects = [
        node("a", zone="a"),
        node("b", zone="b"),
        OTHER,
        pod("agent", {"memory": "1Gi"}, node="b", owner="DaemonSet/d"),
    ]
    objects.append(pod("db", {"memory": "5Gi"}, node="b", owner="StatefulSet/db"))
    answer = saved(f"fit --memory 1Gi --without {ZONE}=b -o json", *objects).json
    assert (answer["replicas"], answer["without"]["survives"], answer["without"]["displaced"]) == (3, True, 1)
    result = saved("fit --without b", *objects, pod("big", {"memory": "4Gi"}, node="a"))
    assert (result.status, result.first) == (1, "Without b, 1 of 1 displaced pod would have nowhere to go.")
