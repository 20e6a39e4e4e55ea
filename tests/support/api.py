"""An administrator's plain JSON client, independent of the code under test."""

import json
import os
import subprocess
import sys
from pathlib import Path

import urllib3

from tests.support import programs
from tests.support.programs import wait_for

CLUSTER_SCOPED = {
    "Node",
    "Namespace",
    "PersistentVolume",
    "StorageClass",
    "CSINode",
    "CSIDriver",
    "VolumeAttachment",
    "PriorityClass",
    "RuntimeClass",
    "ClusterRole",
    "ClusterRoleBinding",
    "SelfSubjectReview",
}
GROUPS = {
    "apps/v1": "Deployment ReplicaSet StatefulSet DaemonSet",
    "batch/v1": "Job CronJob",
    "storage.k8s.io/v1": "StorageClass CSINode CSIDriver CSIStorageCapacity VolumeAttachment",
    "scheduling.k8s.io/v1": "PriorityClass",
    "node.k8s.io/v1": "RuntimeClass",
    "policy/v1": "PodDisruptionBudget",
    "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
}


def api_version(kind):
    return next((version for version, kinds in GROUPS.items() if kind in kinds.split()), "v1")


def path_of(kind, namespace=None, name=None):
    version, plural = api_version(kind), kind.lower()
    plural = plural[:-1] + "ies" if plural.endswith("y") else plural + ("es" if plural.endswith("s") else "s")
    scope = f"/namespaces/{namespace}" if namespace and kind not in CLUSTER_SCOPED else ""
    return f"/{'api' if version == 'v1' else 'apis'}/{version}{scope}/{plural}" + (f"/{name}" if name else "")


class Refused(Exception):
    pass


class Api:
    def __init__(self, server, ca_file, token, kubeconfig):
        self.server, self.ca_file, self.token, self.kubeconfig = server, str(ca_file), token, str(kubeconfig)
        self.namespace = "default"
        self._pool = urllib3.PoolManager(ca_certs=self.ca_file, retries=False, timeout=120, maxsize=4)

    def call(self, method, path, body=None, content_type="application/json"):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        response = self._pool.request(method, self.server + path, body=body and json.dumps(body), headers=headers)
        if response.status >= 300:
            raise Refused(f"{method} {path}: {response.data.decode()}")
        return json.loads(response.data) if response.data.startswith(b"{") else response.data

    def create(self, *objects, dry_run=False):
        """Create objects, with their status if they have one, and return the last as stored."""
        for item in objects:
            kind, namespace = item["kind"], item["metadata"].get("namespace", self.namespace)
            body = {"apiVersion": api_version(kind), **item}
            stored = self.call("POST", path_of(kind, namespace) + "?dryRun=All" * dry_run, body)
            if "status" in item and kind != "Node" and not dry_run:
                name = stored["metadata"]["name"]
                stored = self.patch(kind, f"{name}/status", {"status": item["status"]}, namespace)
        return stored

    def get(self, kind, name, namespace=None):
        return self.call("GET", path_of(kind, namespace or self.namespace, name))

    def items(self, kind, namespace=None, query=""):
        return self.call("GET", f"{path_of(kind, namespace)}?{query}")["items"]

    def patch(self, kind, name, change, namespace=None):
        path = path_of(kind, namespace or self.namespace, name)
        return self.call("PATCH", path, change, "application/merge-patch+json")

    def delete(self, kind, name=None, namespace=None):
        self.call("DELETE", path_of(kind, namespace or self.namespace, name) + "?gracePeriodSeconds=0")

    def settle(self):
        """Wait until the watch cache, which the plugin reads, has caught up with the store."""

        def versions(kind, query):
            return {item["metadata"]["resourceVersion"] for item in self.items(kind, None, query)}

        wait_for(lambda: all(versions(k, "") == versions(k, "resourceVersion=0") for k in ("Pod", "Node")), "the cache")

    def outcome(self, name, namespace=None):
        """The scheduler's decision on a pod: (node, None) or (None, message)."""

        def decided():
            pod = self.get("Pod", name, namespace)
            if node := pod["spec"].get("nodeName"):
                return node, None
            refusals = [c for c in pod["status"].get("conditions", []) if c.get("reason") == "Unschedulable"]
            return refusals and (None, refusals[0]["message"])

        return wait_for(decided, f"the scheduler to decide on {name}")

    def kubectl(self, *args, **options):
        return kubectl(*args, **{"kubeconfig": self.kubeconfig, **options})


def kubectl(*args, kubeconfig, env=None, **options):
    """The real kubectl, with the installed plugin on its PATH and no kubeconfig but the one given."""
    return subprocess.run(
        [programs.kubernetes() / "kubectl", *map(str, args)],
        env={**environment(kubeconfig), **(env or {})},
        capture_output=True,
        text=True,
        **{"stdin": subprocess.DEVNULL, "timeout": 300, **options},
    )


def environment(kubeconfig):
    folders = (Path(sys.executable).parent, programs.kubernetes(), "/usr/bin", "/bin")
    home = programs.ROOT / ".cache" / "home"
    return {"PATH": os.pathsep.join(map(str, folders)), "KUBECONFIG": str(kubeconfig), "HOME": str(home)}
