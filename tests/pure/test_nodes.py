import pytest

from tests.support.build import GI, gke_node, node, pod


def test_marked_nodes_are_shown_and_totalled_apart(saved):
    sick = node("sick")
    sick["status"]["conditions"] = [{"type": "Ready", "status": "Unknown"}]
    objects = [
        node("ok"),
        node("drained", unschedulable=True),
        node("gpu", taints=["gpu"]),
        sick,
        node("soft", taints=["a:PreferNoSchedule"]),
    ]
    objects += [pod("a", {"memory": "3Gi"}, node="ok"), pod("b", node="ok", namespace="other")]
    data = saved("nodes -o json", *objects).json
    marks = {entry["name"]: entry["marks"] for entry in data["nodes"] if entry["marks"]}
    assert marks == {"drained": ["cordoned"], "gpu": ["tainted"], "sick": ["not-ready"]}
    assert [data["totals"][part]["headroom"]["memory"] for part in ("usable", "marked")] == [13 * GI, 24 * GI]
    assert saved("nodes", *objects).first.startswith("13.00 GiB of memory free on 2 usable nodes")


def test_negative_headroom_stays_negative_and_a_full_node_takes_no_pod(saved):
    objects = [
        node("over"),
        node("full", {"pods": 1}),
        pod("a", {"memory": 8 * GI + 1}, node="over"),
        pod("b", node="full"),
    ]
    result = saved("nodes", *objects)
    assert "-0.000000001" in result.out
    assert result.first.endswith("no pod that asks for any fits.")


def test_extended_resources_and_hugepages(saved):
    offer = {"nvidia.com/gpu": 4, "hugepages-2Mi": "1Gi"}
    objects = [node("n", offer), pod("a", {"nvidia.com/gpu": 3, "hugepages-2Mi": "256Mi"}, node="n")]
    free = saved("nodes -o json", *objects).json["nodes"][0]["headroom"]
    assert (free["nvidia.com/gpu"], free["hugepages-2Mi"], free["pods"]) == (1, GI * 3 // 4, 109)
    assert saved("nodes --resource gpu", *objects).first.startswith("1 nvidia.com/gpu free")
    assert 'did you mean "nvidia.com/gpu"' in saved("nodes --resource nvidia.com/gpus", *objects).error


def test_selecting_sorting_and_grouping(units):
    def names(flags):
        return [entry["name"] for entry in units(f"nodes --demo -o json {flags}").json["nodes"]]

    assert names("--over 70% --sort-by percent") == ["pool-a-1", "batch-1"]
    assert names("-l topology.kubernetes.io/zone!=zone-a --sort-by free") == ["pool-b-1", "legacy-1"]
    assert [g["name"] for g in units("nodes --demo --group-by pool -o json").json["groups"]] == [
        "batch",
        "legacy",
        "pool-a",
        "pool-b",
    ]
    assert "zone-b" in units("nodes --demo -L topology.kubernetes.io/zone").out
    assert "OVERCOMMIT" in units("nodes --demo -owide").out


def test_check_exits_by_what_it_could_judge(units, saved):
    assert units("nodes --demo --check")[0] == 1
    assert units("nodes pool-a-1 --demo --check")[0] == 0
    assert saved("nodes --check", node())[0] == 2


def test_default_tables_fit_120_columns_with_ordinary_names(saved):
    names = ["gke-production-cluster-default-pool-1a2b3c4d-x9z8", "ip-10-120-143-211.eu-central-1.compute.internal"]
    drifting = gke_node(names[1], unschedulable=True)
    drifting["status"]["allocatable"]["memory"] = "11Gi"
    objects = [gke_node(names[0]), drifting, pod("other", namespace="other", node=names[1])]
    objects.append(pod("checkout-service-backend-7d9f8c6b5d-x2k4p", {"memory": "1Gi", "disk": "1Gi"}, node=names[0]))
    for command in ("nodes", "pods -A", "pods --containers -n default"):
        assert max(map(len, saved(command, *objects).out.splitlines())) <= 120


@pytest.mark.parametrize(
    "objects",
    [
        [{"kind": "Node", "metadata": {"name": "bare"}}],
        [node("zero", {"cpu": 0, "memory": 0, "pods": 0})],
        [node("win", labels={"kubernetes.io/os": "windows"}, info={"kubeletVersion": "v1.33.1-eks-1"})],
        [{**gke_node("future"), "novel": {"a": [1]}}],
    ],
)
def test_odd_nodes_give_an_answer_in_every_command(saved, objects):
    name = objects[0]["metadata"]["name"]
    objects = [
        *objects,
        pod("waits", {"memory": "900Gi"}),
        pod("ghost", {"memory": "1Gi"}, node="vanished", namespace="b"),
    ]
    (entry,) = saved("nodes -o json", *objects).json["nodes"]
    assert (entry["requested"]["pods"], entry["headroom"].get("memory")) == (0, entry["allocatable"].get("memory"))
    assert "1 pod bound to a node that does not exist, such as vanished" in saved("nodes", *objects).err
    assert saved(f"nodes {name}", *objects).first.startswith(name)
    assert saved("why waits -o json", *objects).json["pods"][0]["verdict"] == "too-big"
    assert saved("fit --memory 900Gi -o json", *objects).json["replicas"] == 0


def test_a_file_without_pods_or_with_one_namespace_invents_no_room(saved):
    alone = saved("nodes -o json", node())
    assert alone.json["nodes"][0]["headroom"] is None
    assert alone.json["warnings"] == ["headroom is unknown: the saved cluster has no pods"]
    assert "no pods" in saved("fit --memory 1Gi", node()).error
    for command in ("nodes", "nodes n", "why", "fit --memory 1Gi"):
        lines = saved(command, node(), pod(namespace="prod")).out.splitlines()
        assert any('Counts only the pods of namespace "prod"' in line for line in lines[1:3]), command
