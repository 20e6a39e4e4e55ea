"""A real etcd, API server, scheduler and controller manager on loopback, with no Docker."""

import itertools
import json
import secrets
import subprocess
from contextlib import suppress

import urllib3

from tests.support import programs
from tests.support.api import Api, Refused, path_of
from tests.support.programs import Processes, free_port

USERS = ("limited", "reader")
CONTROLLERS = "deployment,replicaset,resourcequota,daemonset,statefulset,job,persistentvolume-binder,disruption"
_namespaces = itertools.count()


def kubeconfig(cluster, user, namespace=None, name="test"):
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": namespace or ""}}],
    }


def openssl(folder, command):
    subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)


class ControlPlane(Processes):
    def __init__(self, folder, *, audit=False):
        super().__init__(folder)
        self.bin = programs.kubernetes()
        self.port, self.etcd = free_port(), f"http://127.0.0.1:{free_port()}"
        self.server, self.ca_file = f"https://127.0.0.1:{self.port}", self.folder / "certs" / "apiserver.crt"
        self.tokens = {user: secrets.token_hex(16) for user in ("admin", *USERS)}
        self.audit_log = self.folder / "audit.log" if audit else None
        self.api = None

    def write_kubeconfig(self, path, user="admin", namespace=None, **cluster):
        cluster = {"server": self.server, "certificate-authority": str(self.ca_file), **cluster}
        credentials = {"token": self.tokens[user]} if isinstance(user, str) else user
        path.write_text(json.dumps(kubeconfig(cluster, credentials, namespace)))
        return path

    def start_store(self):
        peer = f"http://127.0.0.1:{free_port()}"
        self.start(
            self.bin / "etcd",
            f"--data-dir={self.folder}/etcd",
            f"--listen-client-urls={self.etcd}",
            f"--advertise-client-urls={self.etcd}",
            f"--listen-peer-urls={peer}",
            "--unsafe-no-fsync",
            "--quota-backend-bytes=8000000000",
            env={"ETCD_UNSUPPORTED_ARCH": "arm64"},
        )
        openssl(self.folder, "genrsa -out accounts.key 2048")
        openssl(self.folder, "req -x509 -newkey rsa:2048 -nodes -subj /CN=clients -keyout clients.key -out clients.crt")
        groups = {"admin": "system:masters"}
        lines = [f"{token},{user},{user},{groups.get(user, 'people')}\n" for user, token in self.tokens.items()]
        (self.folder / "tokens.csv").write_text("".join(lines))

    def start_api_server(self, *flags):
        key = self.folder / "accounts.key"
        if self.audit_log:
            rules = [{"level": "None", "users": ["admin", "system:apiserver"]}, {"level": "Metadata"}]
            policy = self.folder / "audit.json"
            policy.write_text(json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}))
            flags += (f"--audit-policy-file={policy}", f"--audit-log-path={self.audit_log}")
        self.start(
            self.bin / "kube-apiserver",
            f"--etcd-servers={self.etcd}",
            f"--cert-dir={self.ca_file.parent}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            f"--token-auth-file={self.folder}/tokens.csv",
            f"--client-ca-file={self.folder}/clients.crt",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=https://kubernetes.default.svc",
            # No controller here would make accounts, lift the not-ready taint or remove finalizers.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
            *flags,
            env={"GOMEMLIMIT": "11GiB"},
        )
        self.wait_for(self.ca_file.exists, "the API server's certificate")
        self.api = Api(self.server, self.ca_file, self.tokens["admin"], self.write_kubeconfig(self.folder / "admin"))
        self.wait_for(self._ready, "the API server", 600)

    def _ready(self):
        try:
            return self.api.call("GET", "/readyz") and self.api.get("Namespace", "default")
        except Refused, urllib3.exceptions.HTTPError:
            return False

    def start_controllers(self):
        common = (f"--kubeconfig={self.api.kubeconfig}", "--leader-elect=false", "--secure-port=0")
        fast = ("--kube-api-qps=1000", "--kube-api-burst=1000")
        # The scheduler ignores its rate flags, and takes them from a file only.
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": self.api.kubeconfig, "qps": 1000, "burst": 1000},
            "leaderElection": {"leaderElect": False},
        }
        (self.folder / "scheduler.json").write_text(json.dumps(config))
        self.start(self.bin / "kube-scheduler", f"--config={self.folder}/scheduler.json", "--secure-port=0")
        self.start(self.bin / "kube-controller-manager", *common, *fast, f"--controllers={CONTROLLERS}")


def fresh_namespace(api, labels=None):
    name = f"team-{next(_namespaces)}"
    api.create({"kind": "Namespace", "metadata": {"name": name, "labels": labels or {}}})
    # On kind, pods are refused until their account exists, and a controller races us to make it.
    with suppress(Refused):
        api.create({"kind": "ServiceAccount", "metadata": {"name": "default", "namespace": name}})
    return name


def empty(api):
    """Remove everything that a test may have made, owners first."""
    kinds = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "PodDisruptionBudget", "Pod")
    for kind in (*kinds, "PersistentVolumeClaim", "CSIStorageCapacity", "Event"):
        for namespace in {item["metadata"]["namespace"] for item in api.items(kind)}:
            query = "?gracePeriodSeconds=0&propagationPolicy=Background"
            api.call("DELETE", path_of(kind, namespace) + query)
    # A Job's pods carry a finalizer, and a controller may have made one last pod as it was deleted.
    for pod in api.items("Pod"):
        name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        with suppress(Refused):
            api.patch("Pod", name, {"metadata": {"finalizers": None}}, namespace)
            api.delete("Pod", name, namespace)
    for kind in ("Node", "CSINode", "PersistentVolume", "StorageClass", "CSIDriver", "VolumeAttachment"):
        api.delete(kind)
