"""A kind cluster whose one worker has a set reservation."""

import base64
import json
import os
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support import programs
from tests.support.api import Api, kubectl

RESERVED_MEMORY_MIB = 384
_JOIN = f"""kind: JoinConfiguration
nodeRegistration:
  kubeletExtraArgs:
    system-reserved: memory={RESERVED_MEMORY_MIB}Mi
"""


@contextmanager
def cluster(folder):
    program, name = programs.install("kind", "kubernetes-kind") / "kind", f"units-{os.getpid()}"
    config, kubeconfig = folder / "kind.json", folder / "kubeconfig"
    nodes = [{"role": "control-plane"}, {"role": "worker", "kubeadmConfigPatches": [_JOIN]}]
    config.write_text(json.dumps({"kind": "Cluster", "apiVersion": "kind.x-k8s.io/v1alpha4", "nodes": nodes}))
    which = ["cluster", "--name", name, "--kubeconfig", kubeconfig]

    def admin(command):
        return kubectl(*command.split(), kubeconfig=kubeconfig, check=True).stdout

    try:
        subprocess.run([program, "create", *which, "--config", config, "--wait", "5m"], check=True)
        admin("wait --for=condition=Ready nodes --all --timeout=4m")
        admin("create serviceaccount tests")
        admin("create clusterrolebinding tests --clusterrole=cluster-admin --serviceaccount=default:tests")
        server = json.loads(admin("config view --raw -o json"))["clusters"][0]["cluster"]
        (folder / "ca.crt").write_bytes(base64.b64decode(server["certificate-authority-data"]))
        api = Api(server["server"], folder / "ca.crt", admin("create token tests").strip(), kubeconfig)
        yield SimpleNamespace(api=api, worker=f"{name}-worker")
    finally:
        subprocess.run([program, "delete", *which], check=False)
