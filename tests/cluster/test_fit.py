"""`fit` against the number of replicas that the real scheduler binds."""

import time

import pytest

from tests.support import build
from tests.support.build import HOSTNAME, ZONE
from tests.support.programs import wait_for

SMALL = {"memory": "1Gi"}
TEMPLATES = {
    "plain": (build.pod(requests={"memory": "1536Mi", "cpu": "100m"}), "memory"),
    "limits only": (build.pod(containers=[build.container(limits={"cpu": "1500m"})]), "cpu"),
    "disk-bound": (build.pod(requests={"memory": "100Mi", "disk": "5Gi"}), "ephemeral-storage"),
    "port-bound": (
        build.pod(hostNetwork=True, containers=[build.container(ports=[{"containerPort": 80}])]),
        "NodePorts",
    ),
    "anti-affine": (
        build.pod(requests=SMALL, affinity=build.required("podAntiAffinity", build.term(HOSTNAME))),
        "InterPodAffinity",
    ),
    "one a zone": (
        build.pod(requests=SMALL, affinity=build.required("podAntiAffinity", build.term(ZONE))),
        "InterPodAffinity",
    ),
    "zone-spread": (build.pod(requests=SMALL, topologySpreadConstraints=[build.spread(ZONE)]), "PodTopologySpread"),
    "spread by two": (
        build.pod(requests=SMALL, topologySpreadConstraints=[build.spread(HOSTNAME, 2)]),
        "PodTopologySpread",
    ),
}


def bound_replicas(api, deployment, replicas):
    api.create({**deployment, "spec": {**deployment["spec"], "replicas": replicas}})

    def pods():
        return api.items("Pod", api.namespace, "labelSelector=app%3Dweb")

    wait_for(lambda: len(pods()) == replicas, "the replicas")
    # A refused replica is tried again, after a back-off of a second, when another is bound.
    before = -1
    while (now := sum(bool(api.outcome(pod["metadata"]["name"])[0]) for pod in pods())) != before:
        before = now
        time.sleep(1.2)
    return now


@pytest.mark.parametrize("shape", TEMPLATES)
def test_fit_equals_what_the_scheduler_binds(api, live, write, shape):
    template, limit = TEMPLATES[shape]
    sizes = (("a", "7Gi", "21Gi"), ("a", "5Gi", "9Gi"), ("b", "9Gi", "43Gi"), ("c", "4Gi", "11Gi"))
    api.create(*(build.node(f"n{i}", {"memory": m, "disk": d}, zone=z) for i, (z, m, d) in enumerate(sizes)))
    api.create(build.node("tainted", zone="a", taints=["dedicated=db"]))
    api.create(
        build.pod(
            "there", containers=[build.container("a", SMALL, ports=[{"containerPort": 1, "hostPort": 80}])], node="n3"
        )
    )
    deployment = build.workload("Deployment", "web", template)
    answer = live("fit -o json -f", write([deployment])).json
    assert limit in {node["limitedBy"] for node in answer["nodes"]}
    assert answer["replicas"] == sum(node["replicas"] for node in answer["nodes"]) > 0
    assert bound_replicas(api, deployment, answer["replicas"] + 3) == answer["replicas"]
    assert live("fit deploy/web -o json").json["replicas"] == 0


def test_nine_of_1536mi_fit_14_6_gib(api, live):
    api.create(build.node("n", {"memory": "14.6Gi"}))
    assert live("fit --memory 1536Mi --replicas 9").status == 0
    result = live("fit --memory 1536Mi --replicas 10")
    assert (result.status, result.first) == (
        1,
        "9 more replicas fit, short of the 10 asked for; memory runs out first.",
    )
    assert bound_replicas(api, build.workload("Deployment", "web", build.pod(requests={"memory": "1536Mi"})), 10) == 9


def test_a_template_gets_the_defaults_that_the_api_server_gives_a_pod(api, live, write):
    limits = [{"type": "Container", "default": {"cpu": "700m"}, "defaultRequest": {"memory": "300Mi"}}]
    api.create(build.node(), build.named("LimitRange", "defaults", spec={"limits": limits}))
    api.create(build.named("RuntimeClass", "heavy", handler="heavy", overhead={"podFixed": {"memory": "120Mi"}}))
    containers = [build.container("a", limits={"memory": "1Gi"}), build.container("b", {"cpu": "100m"})]
    pod = build.pod(containers=containers, initContainers=[build.sidecar()], runtimeClassName="heavy")
    planned = live("fit -o json -f", write([pod])).json["requests"]
    api.create(pod)
    assert planned == live("pods p -o json").json["pods"][0]["requests"] == {"cpu": 1500, "memory": 1744 * build.MI}


def test_the_quota_caps_the_count(api, live):
    api.create(build.node(), build.named("ResourceQuota", "q", spec={"hard": {"requests.memory": "3500Mi"}}))
    wait_for(lambda: api.get("ResourceQuota", "q")["status"].get("used"), "the quota")
    result = live("fit --memory 1Gi")
    assert result.first.startswith("3 more replicas fit; the quota runs out first")
    api.create(build.workload("Deployment", "web", build.pod(requests=SMALL), replicas=5))
    wait_for(lambda: any(s["status"].get("conditions") for s in api.items("ReplicaSet", api.namespace)), "a refusal")
    wait_for(lambda: len(api.items("Pod", api.namespace)) == 3, "three pods")
    assert live("fit --memory 1Gi -o json").json["replicas"] == 0


def test_claim_templates_use_up_local_volumes(api, live, write):
    local = {"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"}
    api.create(build.node("a"), build.node("b"), build.named("StorageClass", "local", **local))
    api.create(*(build.volume(f"v{i}", "local", at=(HOSTNAME, "a"), local={"path": "/d"}) for i in range(2)))
    wait_for(lambda: {v["status"]["phase"] for v in api.items("PersistentVolume")} == {"Available"}, "the volumes")
    claims = [build.claim("data", "local")]
    stateful = build.workload(
        "StatefulSet", "web", build.pod(), podManagementPolicy="Parallel", volumeClaimTemplates=claims
    )
    assert live("fit -o json -f", write([stateful])).json["replicas"] == 2
    api.create({**stateful, "spec": {**stateful["spec"], "replicas": 3}})
    wait_for(lambda: sum("nodeName" in pod["spec"] for pod in api.items("Pod", api.namespace)) == 2, "two replicas")
    assert "no free volume" in live("why sts/web").first
