"""What only a kubelet that runs containers can show. Collected under `scripts/test --kind` alone."""

import pytest

from tests.support import build, kind
from tests.support.programs import wait_for

pytestmark = pytest.mark.any_cluster


def test_only_the_worker_with_a_reservation_drifts(plane, live):
    result = live("nodes --check --kubelet -o json")
    drifting = {node["name"]: node["drift"] for node in result.json["nodes"] if node["drift"]}
    assert result.status == 1
    assert list(drifting) == [plane.worker]
    assert drifting[plane.worker]["memory"]["excess"] == kind.RESERVED_MEMORY_MIB * build.MI
    assert "systemReserved" in drifting[plane.worker]["memory"]["cause"]


def test_cgroups_equal_the_files_in_a_running_container(api, live):
    app = build.container("app", {"cpu": "200m", "memory": "200Mi"}, {"cpu": "500m", "memory": "400M"})
    api.create(build.pod("real", containers=[{**app, "image": "busybox:1.37", "command": ["sleep", "600"]}]))
    wait_for(lambda: api.get("Pod", "real")["status"]["phase"] == "Running", "the container", 240)

    def read(path):
        return api.kubectl("exec", "-n", api.namespace, "real", "--", "cat", path, check=True).stdout.strip()

    (ours,) = live("cgroups real -o json").json["containers"]
    assert read("/sys/fs/cgroup/cpu.max") == ours["v2"]["cpu.max"]
    assert read("/sys/fs/cgroup/memory.max") == ours["v2"]["memory.max"]
    assert int(read("/sys/fs/cgroup/cpu.weight")) in ours["cpuWeight"].values()
    assert int(read("/proc/1/oom_score_adj")) == ours["oomScoreAdj"]
