"""Provider models. The figures of the stock nodes here are worked out from each provider's published rule."""

import copy
import json

import pytest

from kubectl_units import quantity
from tests.support.build import GI, KI, MI, gke_node, node
from tests.support.programs import ROOT

TYPE = "node.kubernetes.io/instance-type"
FILESYSTEM = 129886128 * KI
TENTH, TWENTIETH = FILESYSTEM - 119703055367, 6650169852
GKE, AKS = {"cloud.google.com/gke-nodepool": "p"}, {"kubernetes.azure.com/cluster": "c"}
RHCOS = {"node.openshift.io/os_id": "rhcos"}


def made(labels, version, cpus, mem_total, pods, held_cpu, held_mib, held_disk, image="", filesystem=FILESYSTEM):
    capacity = {"cpu": cpus, "memory": mem_total * MI, "disk": filesystem, "pods": pods}
    left = {"cpu": f"{cpus * 1000 - held_cpu}m", "memory": (mem_total - held_mib) * MI, "disk": filesystem - held_disk}
    return node(
        "n",
        {**left, "pods": pods},
        capacity=capacity,
        labels=labels,
        info={"kubeletVersion": version, "osImage": image},
    )


def gke(machine, version, cpus, mem_total, pods, held_cpu, held_mib, **labels):
    labels = {**GKE, TYPE: machine, **{f"cloud.google.com/gke-{k.replace('_', '-')}": v for k, v in labels.items()}}
    ssd = "cloud.google.com/gke-ephemeral-storage-local-ssd" in labels
    filesystem = 736 * GI if ssd else 202051056 * KI
    held_disk = (75 if ssd else 76) * GI + filesystem // 10
    return made(labels, version, cpus, mem_total, pods, held_cpu, held_mib, held_disk, filesystem=filesystem)


STOCK = {
    "gke streaming": gke("e2-standard-4", "v1.33.1-gke.1", 4, 15990, 110, 80, 2827, image_streaming="true"),
    "gke dense": gke("n2-highcpu-8", "v1.33.1-gke.1", 8, 7940, 256, 490, 1919),
    "gke custom on SSDs": gke(
        "n2-custom-4-15360", "v1.33.1-gke.1", 4, 15000, 110, 80, 2636, ephemeral_storage_local_ssd="true"
    ),
    "gke 1.37 pool": gke("n2-standard-8", "v1.37.2-gke.1", 8, 32090, 110, 90, 2250),
    "gke upgraded to 1.37": gke("n1-standard-8", "v1.37.2-gke.1", 8, 30080, 110, 90, 3583),
    "gke unknown family": gke(
        "z9-megagpu-1g", "v1.33.1-gke.1", 12, 85500, 110, 100, 6962, memory_gb_scaling_level="87"
    ),
    "eks capped group": made(
        {TYPE: "m7i.16xlarge"}, "v1.33.1-eks-1", 64, 253000, 250, 230, 8462, GI + TENTH, "Amazon Linux 2023"
    ),
    "eks bottlerocket": made(
        {TYPE: "m7i.large"}, "v1.33.1-eks-1", 2, 7700, 110, 70, 1565, GI + TENTH, "Bottlerocket OS 1.40"
    ),
    "aks hardened": made(AKS, "v1.34.1", 4, 15990, 30, 240, 1377 + 300 + 375, GI + TENTH),
    "aks karpenter": made({**AKS, "karpenter.sh/nodepool": "p"}, "v1.33.1", 16, 128800, 250, 260, 9543 + 750, TENTH),
    "openshift 4.21": made(RHCOS, "v1.34.2", 64, 257000, 250, 820, 10 * 1024 + 100, GI + TENTH),
    "openshift 4.18 auto": made(RHCOS, "v1.31.2", 8, 31500, 250, 500, 3 * 1024 + 100, GI + TENTH),
    "ack current": made({}, "v1.32.1-aliyun.1", 8, 31000, 64, 90, 959 + 300, TENTH),
    "oke reserving": made({"oke.oraclecloud.com/pool.name": "p"}, "v1.33.1", 4, 15990, 31, 185, 2662 + 200, TENTH),
    "gardener default": made({"worker.gardener.cloud/pool": "p"}, "v1.33.1", 4, 15990, 110, 80, 1124, TWENTIETH),
    "gardener sized": made({"worker.gardener.cloud/pool": "p"}, "v1.33.1", 8, 32090, 110, 90, 3745, TWENTIETH),
    "k3s as rke2": made({}, "v1.33.1+rke2r1", 4, 15990, 110, 0, 0, TWENTIETH),
    "talos worker": made({}, "v1.33.1", 4, 15990, 110, 50, 484, 256 * MI + TENTH, "Talos (v1.10.2)"),
    "kind as minikube": made({"minikube.k8s.io/name": "m"}, "v1.33.1", 4, 15990, 110, 0, 0, 0),
}
# Neither tiny nor a step between two real variants.
MOVES = {
    "cpu": (3, 37, 250, 1000),
    "memory": (3 * MI, 77 * MI, 300 * MI, GI),
    "ephemeral-storage": (3 * MI, 700 * MI, 5 * GI),
}


def moved(stock, resource, step):
    altered = copy.deepcopy(stock)
    value = quantity.amount(resource, stock["status"]["allocatable"][resource]) + step
    altered["status"]["allocatable"][resource] = quantity.manifest(resource, value)
    altered["metadata"]["name"] += f" {resource} {step:+}"
    return altered if value > 0 else None


@pytest.mark.parametrize("name", STOCK)
def test_a_stock_node_matches_and_an_altered_one_drifts(saved, name):
    (entry,) = saved("nodes -o json", STOCK[name]).json["nodes"]
    assert (entry["provider"], set(entry["verdict"].values())) == (name.split()[0], {"match"}), entry["drift"]
    (entry,) = saved("nodes -o json", moved(STOCK[name], "cpu", -37)).json["nodes"]
    assert (entry["verdict"]["cpu"], entry["drift"]["cpu"]["excess"]) == ("drift", 37)


@pytest.fixture
def corpus():
    path = ROOT.parent / "shared" / "data" / "real-nodes.json"
    if not path.exists():
        pytest.skip("needs the published nodes in ../shared")
    items = json.loads(path.read_text())["items"]
    notes = [item["metadata"].pop("annotations") for item in items]
    return [
        (item, note["corpus/provider"], note["corpus/explained"].split(","))
        for item, note in zip(items, notes, strict=True)
        if note["corpus/explained"]
    ]


def test_every_explained_figure_of_the_published_nodes_matches(saved, corpus):
    entries = {entry["name"]: entry for entry in saved("nodes -o json", *(item for item, _, _ in corpus)).json["nodes"]}
    checked = [
        (entries[item["metadata"]["name"]], provider, r) for item, provider, explained in corpus for r in explained
    ]
    assert len(checked) == 135
    for entry, provider, resource in checked:
        assert (entry["provider"], entry["verdict"][resource]) == (provider, "match"), entry["name"]


def test_each_of_those_figures_drifts_when_moved(saved, corpus):
    steps = [
        (item, r, sign * step)
        for item, _, explained in corpus
        for r in explained
        for step in MOVES[r]
        for sign in (1, -1)
    ]
    entries = saved("nodes -o json", *filter(None, (moved(*step) for step in steps))).json["nodes"]
    missed = [entry["name"] for entry in entries if entry["verdict"][entry["name"].split()[1]] != "drift"]
    print(f"caught {len(entries) - len(missed)} of {len(entries)}")
    assert missed == []


@pytest.mark.parametrize(
    ("labels", "info", "provider"),
    [
        ({"doks.digitalocean.com/node-pool": "p"}, {}, "doks"),
        ({"eks.amazonaws.com/compute-type": "fargate"}, {"kubeletVersion": "v1.33.1-eks-1"}, "eks"),
        ({}, {"kubeletVersion": "v1.33.1-eks-1", "osImage": "Bottlerocket (EKS Auto) 2025.4.19"}, "eks"),
        ({}, {"kubeletVersion": "v1.33.1"}, None),
    ],
)
def test_without_a_formula_the_verdict_is_unknown(saved, labels, info, provider):
    (entry,) = saved("nodes -o json", node(labels=labels, info=info, providerID="aws:///zone/i-1")).json["nodes"]
    assert (entry["provider"], set(entry["verdict"].values()), set(entry["expected"].values())) == (
        provider,
        {"unknown"},
        {None},
    )


def test_an_unconfirmed_rule_never_cries_drift(saved):
    (entry,) = saved("nodes -o json", moved(gke_node("gk3-auto"), "memory", -GI)).json["nodes"]
    assert (entry["verdict"]["memory"], entry["verdict"]["cpu"]) == ("unknown", "match")


def test_hugepages_come_out_of_memory(saved):
    paged = moved(gke_node(), "memory", -GI)
    paged["status"]["capacity"]["hugepages-2Mi"] = "1Gi"
    assert saved("nodes --check", paged).status == 0


def test_a_provider_or_a_kubelet_configuration_overrides_detection(units, write):
    cluster = write([made({}, "v1.33.1", 4, 16000, 110, 500, 1024 + 800, 0)])
    config = write(
        "kind: KubeletConfiguration\nsystemReserved: {cpu: 0.5, memory: 1Gi}\nevictionHard:\n  memory.available: 5%\n"
    )
    assert units("nodes --check --from", cluster, "--kubelet-config", config).first == "No drift on 1 of 1 node."
    assert units("nodes --check --provider kubeadm --from", cluster).status == 1
    assert "kind: KubeletConfiguration" in units("nodes --demo --kubelet-config", cluster).error
    bad = write("kind: KubeletConfiguration\nevictionHard: {memory.available: 120%}\n", "bad.yaml")
    assert 'bad.yaml: "120%" is not a percentage' in units("nodes --demo --kubelet-config", bad).error


@pytest.mark.parametrize(
    ("resource", "step", "cause"),
    [
        ("memory", 100 * MI, "holds back 100 MiB of memory less than expected: that is the eviction threshold"),
        ("cpu", -920, "holds back 920m of CPU more than expected: whole CPUs are held"),
        ("ephemeral-storage", -98831908 * KI // 20, "5% of the filesystem"),
    ],
)
def test_a_drift_has_a_size_a_direction_and_a_likely_cause(saved, resource, step, cause):
    assert (
        cause in saved("nodes -o json", moved(gke_node(), resource, step)).json["nodes"][0]["drift"][resource]["cause"]
    )
