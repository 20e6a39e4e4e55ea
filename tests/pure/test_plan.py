import pytest

from kubectl_units.reservations.providers import PROVIDERS
from tests.support.build import GI, node

GKE = "plan --provider gke --cpu 8 --memory 32Gi"


def test_gke_disks(units):
    small, large = (units(f"{GKE} -o json --disk {size}").json for size in ("100Gi", "300Gi"))
    assert [plan["documented"]["allocatable"]["ephemeral-storage"] for plan in (small, large)] == [49 * GI, 170 * GI]
    assert small["predicted"]["allocatable"]["ephemeral-storage"] == 47060071478
    assert "43.83 GiB" in units(f"{GKE} --disk 100Gi").first
    assert units(f"{GKE} --local-ssds 2 -o json").json["documented"]["reserved"]["ephemeral-storage"] == 150 * GI


@pytest.mark.parametrize(
    ("machine", "shown", "pids"),
    [
        ("--cpu 4 --memory 16Gi --pids 126,878", ("2.70", "85m"), (25_376, 44_407)),
        ("--cpu 28 --memory 256Gi --pids 2062400", ("11.98", "147.5m"), (103_120, 928_080)),
    ],
)
def test_ibm_as_documented(units, machine, shown, pids):
    totals = [
        line.split()[-1]
        for line in units(f"plan --provider ibm {machine}").out.splitlines()
        if "reserved in all" in line
    ]
    assert set(shown) <= set(totals)
    documented = units(f"plan --provider ibm -o json {machine}").json["documented"]
    assert (documented["reserved"]["pid"], documented["allocatable"]["pid"]) == pids


def test_the_smallest_disk_that_lifts_the_limit(units):
    def fit(disk):
        return units(f"{GKE} -o json --pod cpu=250m,memory=1536Mi,ephemeral-storage=5Gi --disk {disk}Gi").json

    assert (fit(100)["documented"]["fit"]["pods"], fit(100)["predicted"]["fit"]["pods"]) == (9, 8)
    size = fit(100)["predicted"]["fit"]["smallestDiskGiB"]
    assert [fit(disk)["predicted"]["fit"]["pods"] for disk in (size - 1, size)] == [17, 18]


@pytest.mark.parametrize("provider", sorted(PROVIDERS.keys() - {"doks"}))
@pytest.mark.parametrize("machine", ["--cpu 2 --memory 4Gi --disk 30Gi", "--cpu 48 --memory 192Gi --disk 500Gi"])
def test_nodes_accepts_the_node_that_plan_predicts(units, saved, provider, machine):
    predicted = units(f"plan --provider {provider} {machine} -o json").json["predicted"]
    capacity, allocatable = (
        {**side, "cpu": f"{side['cpu']}m"} for side in (predicted["capacity"], predicted["allocatable"])
    )
    planned = node("n", allocatable, capacity=capacity, info={"kubeletVersion": "v1.34.1"})
    (entry,) = saved(f"nodes --provider {provider} -o json", planned).json["nodes"]
    assert set(entry["verdict"].values()) == {"match"}, entry["drift"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--provider doks --cpu 2 --memory 4Gi", "no reservation formula"),
        ("--provider gek --cpu 2 --memory 4Gi", 'did you mean "gke"'),
        ("--provider gke --cpu 2 --memory 16", "did you mean 16Gi"),
        ("--provider gke --cpu 0 --memory 4Gi", "whole number of CPUs"),
        ("--provider gke --cpu 2 --memory 4Gi --pod disk=1Gi", "add --disk"),
        ("--provider gke --cpu 2 --memory 4Gi --pod memroy=1Gi", 'did you mean "memory"'),
    ],
)
def test_bad_input(units, flags, cause):
    assert cause in units(f"plan {flags}").error
