import pytest

from kubectl_units.containers.cgroups import Cgroup
from tests.support.build import container, node, pod, sidecar


@pytest.fixture
def cgroups(units, write):
    return lambda **spec: units("cgroups -o json --node-memory 16Gi -f", write([pod(**spec)])).json


def test_the_published_example(cgroups):
    data = cgroups(
        containers=[container("app", {"cpu": "200m", "memory": "200Mi"}, {"cpu": "500m", "memory": "400Mi"})]
    )
    assert data["containers"][0]["v1"] == {
        "cpu.shares": "204",
        "cpu.cfs_quota_us": "50000",
        "cpu.cfs_period_us": "100000",
        "memory.limit_in_bytes": "419430400",
    }
    assert data["containers"][0]["v2"] == {"cpu.weight": "29", "cpu.max": "50000 100000", "memory.max": "419430400"}
    assert (data["pods"][0]["qos"], data["pods"][0]["path"]["cgroupfs"]) == ("Burstable", "kubepods/burstable/pod<uid>")
    assert (data["pods"][0]["v2"]["cpu.weight"], data["containers"][0]["oomScoreAdj"]) == ("8", 988)


@pytest.mark.parametrize(
    ("millicores", "expected"),
    [
        (0, (2, 1, 1)),
        (100, (102, 4, 17)),
        (500, (512, 20, 59)),
        (1000, (1024, 39, 100)),
        (2000, (2048, 79, 174)),
        (300_000, (262144, 10000, 10000)),
    ],
)
def test_both_weights(millicores, expected):
    group = Cgroup("", millicores, 0, 0)
    assert (group.shares, group.linear_weight, group.curved_weight) == expected


def test_rounding():
    assert Cgroup("", 0, 0, 100_000_000).memory == 99_999_744
    assert [Cgroup("", 0, 125, 0, systemd=driver).quota for driver in (False, True)] == [12500, 13000]
    assert Cgroup("", 0, 1, 0).quota == 1000


def test_a_pod_is_capped_only_if_every_container_is(cgroups):
    limit = {"memory": "1Gi"}

    def cap(*inits):
        return cgroups(containers=[container(limits=limit)], initContainers=list(inits))["pods"][0]["v2"]["memory.max"]

    assert [cap(), cap(container("i")), cap(sidecar(limits=limit), container("i"))] == [str(2**30), "max", str(2**31)]


def test_oom_scores(cgroups, saved):
    def scores(**spec):
        return [entry["oomScoreAdj"] for entry in cgroups(**spec)["containers"]]

    assert scores() == [1000]
    assert scores(containers=[container(limits={"cpu": 1, "memory": "1Gi"})]) == [-997]
    assert scores(containers=[container("a", {"cpu": 1}), container("b", {"memory": "16Gi"})]) == [999, 3]
    assert scores(requests={"memory": "4Gi"}, initContainers=[sidecar(requests={"memory": "1Mi"})]) == [750, 750]
    bound = pod("p", {"memory": "4Gi"}, node="n")
    assert (
        saved("cgroups p -o json", bound, node(capacity={"memory": "16Gi"})).json["containers"][0]["oomScoreAdj"] == 750
    )
    assert saved("cgroups p -o json", bound).json["containers"][0]["oomScoreAdj"] is None
