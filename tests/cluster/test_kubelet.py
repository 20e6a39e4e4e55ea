"""Our allocatable against a real kubelet's, to the byte."""

import json

import pytest

from tests.support import sandbox
from tests.support.build import GI, MI

CONFIGURATIONS = {
    "defaults": {},
    "absolute": {
        "kubeReserved": {"cpu": "80m", "memory": "2662Mi", "ephemeral-storage": "41Gi", "pid": "1000"},
        "systemReserved": {"cpu": "0.1", "memory": "0.3Gi"},
        "evictionHard": {"memory.available": "250M", "nodefs.available": "3Gi"},
        "podPidsLimit": 4096,
        "maxPods": 58,
    },
    "percent": {"evictionHard": {"memory.available": "7.5%", "nodefs.available": "13%", "imagefs.available": "15%"}},
    "cpus": {
        "reservedSystemCPUs": "0",
        "kubeReserved": {"cpu": "250m"},
        "evictionHard": {"nodefs.available": "0%"},
        "podsPerCore": 3,
    },
    "merged": {"evictionHard": {"nodefs.available": "5%"}, "mergeDefaultEvictionSettings": True},
}


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    return sandbox.run(tmp_path_factory.mktemp("kubelet"), CONFIGURATIONS)


def rows(observed, name):
    return {node["name"]: node for node in json.loads(observed[name]["asked"])["nodes"]}


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_the_given_configuration_predicts_allocatable_exactly(observed, name):
    (node,) = json.loads(observed[name]["given"])["nodes"]
    assert node["expected"].keys() >= {"cpu", "memory", "ephemeral-storage"}
    assert node["expected"] == {resource: node["allocatable"][resource] for resource in node["expected"]}


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_the_kubelets_own_split_adds_up_to_what_it_holds_back(observed, name):
    node = rows(observed, name)[name]
    for resource in ("cpu", "memory", "ephemeral-storage"):
        held = sum(node["kubelet"][part].get(resource, 0) for part in ("kubeReserved", "systemReserved", "eviction"))
        rounded_up = (name, resource) == ("absolute", "memory")  # 0.3Gi is no whole number of bytes
        assert node["capacity"][resource] - held + rounded_up == node["allocatable"][resource]


def test_the_setting_behind_a_drift_and_the_pid_limits_are_named(observed):
    node = rows(observed, "absolute")["absolute"]
    assert node["kubelet"]["kubeReserved"] == {
        "cpu": 80,
        "memory": 2662 * MI,
        "ephemeral-storage": 41 * GI,
        "pid": 1000,
    }
    assert node["kubelet"]["pids"]["perPod"] == 4096
    assert node["kubelet"]["pids"]["max"] > 0
    assert "kubeReserved 2662Mi" in node["drift"]["memory"]["cause"]
    assert "1,000 reserved; at most 4,096 a pod" in observed["absolute"]["text"]
    assert "reservedSystemCPUs (0)" in rows(observed, "cpus")["cpus"]["drift"]["cpu"]["cause"]
    assert rows(observed, "defaults")["defaults"]["drift"] == {}


def test_an_unreachable_kubelet_costs_only_its_own_row(observed):
    found = rows(observed, "defaults")
    assert found["unreachable"]["kubelet"] is None
    assert found["defaults"]["kubelet"]["eviction"]["memory"] == 100 * MI


def test_cgroups_reads_the_kubelet_and_says_that_no_container_runs(observed):
    answer = json.loads(observed["defaults"]["cgroups"])
    assert answer["containers"][0]["live"] is None
    assert answer["warnings"] == ["the kubelet of defaults reports no cgroup for default/defaults"]
