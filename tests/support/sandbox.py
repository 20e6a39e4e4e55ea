"""A real kubelet, in namespaces of its own so that it can change nothing on the machine.

Run as a module inside them, this starts a control plane and containerd, registers one node for each
kubelet configuration, and saves what the plugin says about it.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import build, programs
from tests.support.api import Refused
from tests.support.control_plane import ControlPlane

_UNSHARE = [
    "unshare",
    "--user",
    "--map-root-user",
    "--mount",
    "--net",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]
# The API server will not proxy to loopback. This address exists only in the private network namespace.
_NODE_IP = "192.0.2.10"
_ISOLATE = f"""
ip link set lo up && ip address add {_NODE_IP}/32 dev lo
for point in /proc/sys /opt; do mount --rbind $point $point && mount -o remount,bind,ro $point; done
for point in $(awk '$3 ~ /^cgroup/ {{print $2}}' /proc/mounts); do mount -o remount,bind,ro "$point"; done
for point in /run /var/lib /var/log /usr/libexec; do mount -t tmpfs tmpfs $point; done
mkdir /var/lib/kubelet && mount -t tmpfs -o size=264212084k tmpfs /var/lib/kubelet
exec "$@"
"""
_HARMLESS = {
    "featureGates": {"KubeletInUserNamespace": True},
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "makeIPTablesUtilChains": False,
    "failSwapOn": False,
    "oomScoreAdj": 0,
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
}


def require_namespaces():
    if not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("needs unprivileged user namespaces")


def run(folder, configurations):
    require_namespaces()
    for program in ("containerd", "ip"):
        if not shutil.which(program):
            pytest.skip(f"a real kubelet needs {program}")
    programs.kubernetes()  # there is no network inside
    (folder / "configurations.json").write_text(json.dumps(configurations))
    command = [*_UNSHARE, "sh", "-ec", _ISOLATE, "sh", sys.executable, "-m", __name__, folder]
    done = subprocess.run(command, cwd=programs.ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "results.json").read_text())


def _observe(plane, name, settings):
    api, path = plane.api, plane.folder / f"{name}.json"
    header = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
    path.write_text(json.dumps(header | _HARMLESS | settings))
    plane.start(
        plane.bin / "kubelet",
        f"--config={path}",
        f"--kubeconfig={api.kubeconfig}",
        f"--hostname-override={name}",
        f"--node-ip={_NODE_IP}",
        "--container-runtime-endpoint=unix:///run/containerd/containerd.sock",
    )

    def serving():
        try:
            reported = "ephemeral-storage" in api.get("Node", name)["status"].get("allocatable", {})
            return reported and api.call("GET", f"/api/v1/nodes/{name}/proxy/stats/summary")
        except Refused:
            return False

    plane.wait_for(serving, f"the kubelet of {name}", 120)
    api.create(build.pod(name, node=name, schedulerName="none"))
    commands = {
        "given": f"nodes {name} --kubelet-config {path} -o json",
        "asked": "nodes --kubelet --provider kubeadm -o json",
        "text": f"nodes {name} --kubelet --provider kubeadm",
        "cgroups": f"cgroups {name} --kubelet -o json",
    }
    results = {key: api.kubectl("units", *words.split()).stdout for key, words in commands.items()}
    plane.stop("kubelet")
    api.delete("Pod", name)
    api.delete("Node", name)
    return results


def main(folder):
    (folder / "containerd.toml").write_text(
        'version = 2\n[plugins."io.containerd.grpc.v1.cri".containerd]\nsnapshotter = "native"\n'
    )
    with ControlPlane(folder) as plane:
        plane.start(shutil.which("containerd"), f"--config={folder}/containerd.toml")
        plane.start_store()
        plane.start_api_server("--kubelet-preferred-address-types=InternalIP")
        dead = build.node("unreachable")
        dead["status"] |= {
            "addresses": [{"type": "InternalIP", "address": _NODE_IP}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": 1}},
        }
        plane.api.create(dead)
        configurations = json.loads((folder / "configurations.json").read_text())
        results = {name: _observe(plane, name, settings) for name, settings in configurations.items()}
    (folder / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
