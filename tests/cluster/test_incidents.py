"""On-call situations, on the real scheduler and controllers, each with the figure that ends it."""

import re

import pytest

from tests.support import build
from tests.support.build import GI, HOSTNAME, MI, ZONE
from tests.support.programs import ROOT, wait_for


@pytest.fixture
def ask(api, live):
    """Create a pod, see the real scheduler refuse it, and ask why: as text, and as data."""

    def why(pod):
        name = pod if isinstance(pod, str) else api.create(pod)["metadata"]["name"]
        assert api.outcome(name)[0] is None
        text = live("why", name)
        assert text.status == 1
        return text, live("why -o json", name).json["pods"][0]

    return why


def pods_of(api, app, count):
    def made():
        pods = api.items("Pod", api.namespace, f"labelSelector=app%3D{app}")
        return len(pods) == count and pods

    return wait_for(made, f"{count} pods of {app}")


def quota(api, **hard):
    api.create(build.named("ResourceQuota", "budget", spec={"hard": {k.replace("_", "."): v for k, v in hard.items()}}))
    wait_for(lambda: api.get("ResourceQuota", "budget")["status"].get("used"), "the quota")


def await_refusal(api):
    wait_for(lambda: any(s["status"].get("conditions") for s in api.items("ReplicaSet", api.namespace)), "a refusal")


def make_ready(api, pods):
    for pod in pods:
        api.outcome(pod["metadata"]["name"])
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        api.patch("Pod", pod["metadata"]["name"] + "/status", {"status": status})


def roll(api, name):
    api.patch("Deployment", name, {"spec": {"template": {"metadata": {"annotations": {"release": "2"}}}}})


def test_requests_hold_a_node_that_looks_idle(api, ask):
    api.create(build.node("n", {"memory": "12G"}), build.node("roomy"))
    api.create(build.pod("hog", {"memory": "10G"}, node="n"), build.pod("small", {"memory": "1760M"}, node="n"))
    text, _ = ask(build.pod("pinned", {"memory": "1G"}, nodeSelector={HOSTNAME: "n"}))
    assert f"pods reserve 10.95 GiB of memory: {api.namespace}/hog 9.31 GiB" in text.out


def test_a_lone_limit_becomes_a_request_that_no_such_node_can_give(api, ask):
    api.create(build.node("n", {"memory": "6Gi"}, capacity={"memory": "8G"}))
    text, answer = ask(build.pod(containers=[build.container(limits={"memory": "6.5G"})]))
    assert answer["verdict"] == "too-big"
    assert answer["nodes"][0]["blockers"][0]["short"] == 6_500_000_000 - 6 * GI
    assert "the limit becomes the request" in text.out
    assert "looks big enough at 7.45 GiB" in text.out


def test_96_cpus_do_not_fit_a_96_core_node(api, ask):
    api.create(build.node("n", {"cpu": "95690m"}, capacity={"cpu": 96}))
    text, answer = ask(build.pod(requests={"cpu": 96}))
    assert text.first.endswith("(310m short): more such nodes will not help.")
    assert answer["fixes"][0]["requests"] == {"cpu": 95690}


def test_a_daemonset_misses_the_node_whose_slots_are_full(api, live):
    api.create(*(build.node(name, {"pods": 11}) for name in "abc"))
    api.create(*(build.pod(f"p{index}", node="c") for index in range(11)))
    api.create(build.workload("DaemonSet", "agent", build.pod(requests={"cpu": "10m"})))
    for pod in pods_of(api, "agent", 3):
        api.outcome(pod["metadata"]["name"])
    result = live("why ds/agent")
    assert "11 of 11 slots are taken on c: smaller requests change nothing" in result.first
    assert "pinned" not in result.out
    assert live("why ds/agent -o json").json["pods"][0]["fixes"] == []


def test_free_room_in_fragments_is_fixed_by_a_move(api, ask):
    api.create(*(build.node(f"n{index}", {"memory": "4Gi"}) for index in range(5)))
    for index, mebibytes in enumerate((2304, 3456, 3584, 3712, 3840)):
        api.create(build.pod(f"fixed-{index}", {"memory": f"{mebibytes}Mi"}, node=f"n{index}"))
    api.create(build.pod("small", {"memory": "512Mi"}, node="n0", owner="ReplicaSet/small"))
    text, answer = ask(build.pod("job", {"memory": "2Gi"}))
    assert "3.00 GiB is free over 5 nodes, but no one gap is big enough." in text.out
    assert "move-pods" not in [fix["kind"] for fix in answer["fixes"]], "moving 512Mi leaves it 256Mi short"
    api.delete("Pod", "fixed-0")
    api.delete("Pod", "job")
    api.create(build.pod("fixed-0", {"memory": "2Gi"}, node="n0"))
    _, answer = ask(build.pod("job", {"memory": "2Gi"}))
    (move,) = (fix for fix in answer["fixes"] if fix["kind"] == "move-pods")
    assert move["pods"] == [{"namespace": api.namespace, "name": "small", "to": "n1"}]
    api.delete("Pod", "small")
    wait_for(lambda: api.get("Pod", "job")["spec"].get("nodeName") == "n0", "the job to be bound")


def test_a_stale_message_is_dated_and_contradicted(api, units, write):
    api.create(build.node("n", {"cpu": 1}), build.pod("stale", {"cpu": 2}))
    api.outcome("stale")
    stale = api.get("Pod", "stale")
    stale["status"]["conditions"][0]["lastTransitionTime"] = "2020-01-01T00:00:00Z"
    result = units("why stale --from", write([build.node("n", {"cpu": 4}), stale]))
    assert (result.status, result.first) == (0, "stale fits on n.")
    assert "d ago: 0/1 nodes are available: 1 Insufficient cpu" in result.out
    assert "That disagrees with current data" in result.out


def test_daemonsets_raised_by_a_limitrange_leave_too_little(api, ask):
    api.create(build.node("n", {"cpu": 16}))
    api.create(
        build.named("LimitRange", "l", spec={"limits": [{"type": "Container", "defaultRequest": {"cpu": "815m"}}]})
    )
    for name in ("logs", "metrics"):
        api.create(build.workload("DaemonSet", name, build.pod()))
        api.outcome(pods_of(api, name, 1)[0]["metadata"]["name"])
    text, answer = ask(build.pod(requests={"cpu": 15}))
    assert answer["verdict"] == "too-big"
    assert "has 14.37 cores after its DaemonSets (630m short)" in text.first
    assert "DaemonSets reserve 1.63 cores" in text.out
    assert "A LimitRange filled in the cpu requests of DaemonSet/logs, DaemonSet/metrics." in text.out


def test_gcsfuse_sidecars_use_up_the_disk_at_eight_pods(api, ask, live, write):
    api.create(build.gke_node())
    template = build.workload("Deployment", "web", build.pod(), annotations={"gke-gcsfuse/volumes": "true"})
    assert (
        live("fit -f", write([template])).first
        == "8 more replicas of Deployment/web fit; ephemeral-storage runs out first."
    )
    injected = {
        "initContainers": [build.sidecar("gke-gcsfuse-sidecar", {"cpu": "250m", "memory": "256Mi", "disk": "5Gi"})]
    }
    api.create(*(build.pod(f"p{index}", node="n", **injected) for index in range(8)))
    text, answer = ask(build.pod("ninth", **injected))
    assert "needs 5.00 GiB of ephemeral-storage; the largest gap is 3.83 GiB" in text.first
    fixes = {fix["kind"]: fix for fix in answer["fixes"]}
    assert fixes["lower-request"]["requests"]["ephemeral-storage"] == 3919 * MI
    assert fixes["grow-disk"]["diskGiB"] == 102


@pytest.mark.parametrize("has_live_pod", [True, False])
def test_an_injected_proxy_is_charged_to_the_quota(api, live, has_live_pod):
    """No webhook runs here, so the ReplicaSet's template, and not the Deployment's, is given the proxy."""
    app, proxy = build.container("app", limits={"cpu": 1}), build.container("proxy", limits={"cpu": 2})
    api.create(build.node("n", {"cpu": 16}))
    quota(api, limits_cpu="4")
    if not has_live_pod:
        api.create(build.pod("other", containers=[build.container(limits={"cpu": 3})]))
    api.create(build.workload("Deployment", "web", build.pod(containers=[app, proxy]), replicas=2))
    await_refusal(api)
    api.patch("Deployment", "web", {"spec": {"paused": True, "template": {"spec": {"containers": [app]}}}})
    result = live("why deploy/web")
    assert result.status == 1
    assert 'the pod is charged 3 cores of limits.cpu, and quota "budget" has 1 core left' in result.first


def test_a_full_quota_stops_a_rollout_after_one_replica(api, live):
    api.create(build.node())
    quota(api, limits_memory="4Gi")
    api.create(
        build.workload(
            "Deployment", "web", build.pod(containers=[build.container(limits={"memory": "1Gi"})]), replicas=3
        )
    )
    old = pods_of(api, "web", 3)
    make_ready(api, old)
    roll(api, "web")
    # With no kubelet, the first old pod to be replaced stays Terminating, and keeps its charge.
    make_ready(api, [pod for pod in pods_of(api, "web", 4) if "annotations" in pod["metadata"]])
    await_refusal(api)
    result, answer = live("why deploy/web"), live("why deploy/web -o json").json["pods"][0]
    assert answer["verdict"] == "not-created"
    assert "charged 1.00 GiB of limits.memory" in result.first
    assert "(hard 4.00 GiB, used 4.00 GiB)" in result.first
    assert "Nodes play no part" in result.out
    api.patch("ResourceQuota", "budget", {"spec": {"hard": answer["fixes"][0]["hard"]["budget"]}})
    pods_of(api, "web", 5)


def test_a_limitrange_refusal_is_named(api, live):
    api.create(build.named("LimitRange", "cap", spec={"limits": [{"type": "Container", "max": {"memory": "1Gi"}}]}))
    api.create(
        build.workload(
            "Job", "big", build.pod(containers=[build.container(limits={"memory": "2Gi"})], restartPolicy="Never")
        )
    )
    wait_for(lambda: api.items("Event", api.namespace, "fieldSelector=reason%3DFailedCreate"), "a refusal")
    assert 'LimitRange "cap": container "app" asks for memory 2Gi, over the maximum of 1Gi' in live("why job/big").first
    assert "Job/big recently failed to create a pod" in live("why").out


def test_a_one_replica_rollout_waits_for_its_own_old_pod(api, ask):
    api.create(build.node("n", {"memory": "700Mi"}))
    api.create(build.workload("Deployment", "web", build.pod(requests={"memory": "448Mi"})))
    (old,) = pods_of(api, "web", 1)
    make_ready(api, [old])
    roll(api, "web")
    (new,) = {pod["metadata"]["name"] for pod in pods_of(api, "web", 2)} - {old["metadata"]["name"]}
    text, answer = ask(new)
    assert f"Waiting will not help: the old pod {old['metadata']['name']} holds 0.44 GiB of memory" in text.out
    assert "add-node" in [fix["kind"] for fix in answer["fixes"]]
    api.patch("Deployment", "web", answer["fixes"][0]["patch"])
    wait_for(
        lambda: api.get("Pod", old["metadata"]["name"])["metadata"].get("deletionTimestamp"), "the old pod to stop"
    )
    api.delete("Pod", old["metadata"]["name"])  # the kubelet's part
    wait_for(lambda: api.get("Pod", new)["spec"].get("nodeName"), "the new pod to be bound")


def test_a_volume_ties_the_pod_to_a_zone_that_is_full(api, ask):
    api.create(*(build.node(name, zone=name[0]) for name in ("a1", "a2", "b1")))
    api.create(*(build.pod(f"on-{name}", {"cpu": "3500m"}, node=name) for name in ("a1", "a2")))
    api.create(*build.bound("data", at=(ZONE, "a")))
    text, answer = ask(build.pod(requests={"cpu": 1}, volumes=build.mounts("data")))
    assert answer["verdict"] == "needs-room"
    assert f'b1 has the room, but is ruled out: the volume of claim "data" is tied to {ZONE}=a.' in text.out


def test_a_nominated_pod_holds_its_room_against_equal_priorities(api, ask, live):
    api.create(build.named("PriorityClass", api.namespace, value=1000), build.node("n", {"memory": "4Gi"}))
    api.create(build.pod("victim", {"memory": "2Gi"}, node="n"))
    api.create(build.pod("urgent", {"memory": "3Gi"}, priorityClassName=api.namespace))
    wait_for(lambda: api.get("Pod", "urgent")["status"].get("nominatedNodeName"), "the nomination")
    assert "Preemption has nominated n" in live("why urgent").out
    _, answer = ask(build.pod("late", {"memory": "2Gi"}))
    (blocker,) = answer["nodes"][0]["blockers"]
    assert blocker["short"] == 3 * GI
    assert "urgent, nominated here" in blocker["detail"]


def test_a_disruption_budget_in_the_way_is_named(api, ask):
    api.create(build.node("a", {"memory": "4Gi"}), build.node("b", {"memory": "2Gi"}))
    api.create(build.pod("guarded", {"memory": "2Gi"}, node="a", owner="ReplicaSet/r", labels={"app": "db"}))
    api.create(build.named("PodDisruptionBudget", "db", spec={"minAvailable": 1, "selector": build.selector(app="db")}))
    _, answer = ask(build.pod(requests={"memory": "3Gi"}))
    assert f"disruption budget {api.namespace}/db does not allow" in answer["fixes"][-1]["text"]


def test_waiting_replicas_are_grouped_and_gates_are_named(api, live):
    api.create(build.node(), build.pod("held", schedulingGates=[{"name": "example.invalid/queue"}]))
    api.create(build.workload("Deployment", "web", build.pod(requests={"cpu": 9}), replicas=4))
    pods_of(api, "web", 4)
    result = live("why")
    assert result.first == "5 pods in 2 groups: 4 too-big, 1 gated."
    assert "held is held by scheduling gate example.invalid/queue" in result.out
    assert len(live("why -o json").json["pods"]) == 5


def test_the_runbooks_command_saves_all_that_why_needs(api, live, units, write):
    api.create(build.node("a", zone="zone-a"), build.node("b", {"memory": "1Gi"}, zone="zone-b"))
    api.create(build.named("CSINode", "b", spec={"drivers": []}), *build.bound("data", at=(build.ZONE, "zone-b")))
    api.create(build.pod("db", {"memory": "2Gi"}, volumes=build.mounts("data")))
    api.outcome("db")
    command = re.search("kubectl (get .*) > cluster.json", (ROOT / "docs" / "runbook.md").read_text())[1]
    path = write(api.kubectl(*command.split(), check=True).stdout)
    (saved,), (expected,) = (run.json["pods"] for run in (units("why db -o json --from", path), live("why db -o json")))
    assert (saved["verdict"], saved["unchecked"]) == ("too-big", [])
    assert (saved["nodes"], saved["fixes"]) == (expected["nodes"], expected["fixes"])
