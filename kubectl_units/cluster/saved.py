"""A cluster saved by `kubectl get`, offered like a live one."""

import os
from collections.abc import Iterator
from typing import cast

from msgspec.structs import replace

from kubectl_units.cluster import files
from kubectl_units.errors import Unavailable, UnitsError
from kubectl_units.objects import policy, selectors, storage, usage
from kubectl_units.objects.meta import Object, Part
from kubectl_units.objects.node import Node
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.workload import WORKLOADS

DEMO = os.path.join(os.path.dirname(__file__), "demo.yaml")
KINDS: tuple[type[Object], ...] = (
    Node,
    Pod,
    *WORKLOADS,
    policy.Namespace,
    policy.LimitRange,
    policy.ResourceQuota,
    policy.RuntimeClass,
    policy.PriorityClass,
    policy.PodDisruptionBudget,
    policy.Event,
    storage.PersistentVolumeClaim,
    storage.PersistentVolume,
    storage.StorageClass,
    storage.CSINode,
    storage.CSIDriver,
    storage.CSIStorageCapacity,
    storage.VolumeAttachment,
    usage.NodeMetrics,
    usage.PodMetrics,
)


class Saved:
    namespace: str | None = None

    def __init__(self, paths: list[str]) -> None:
        self._objects: dict[type[Object], dict[tuple[str, str], Object]] = {}
        for path in files.expand(paths):
            reader = files.Reader(KINDS)
            for found in reader.objects(files.read_text(path), files.label(path)):
                if found.NAMESPACED and not found.namespace:
                    found = replace(found, metadata=replace(found.metadata, namespace="default"))
                same_kind = self._objects.setdefault(type(found), {})
                # Overlapping files must not count a pod twice; the later copy wins.
                same_kind[found.namespace, found.name or f"#{len(same_kind)}"] = found
            if not reader.recognised:
                raise UnitsError(
                    f"{files.label(path)} holds no Kubernetes objects: "
                    "save a cluster with `kubectl get nodes,pods -A -o json`"
                )
        namespaces = {namespace for namespace, _ in self._objects.get(Pod, ())}
        self.partial = ""
        if len(namespaces) == 1:
            self.partial = (
                f'Counts only the pods of namespace "{namespaces.pop()}", as the saved cluster has no others: '
                "real free room may be smaller."
            )

    def listing[K: Object](
        self, kind: type[K], namespace: str | None = None, *, name: str = "", fields: str = ""
    ) -> Iterator[K]:
        # A file cannot tell "there are none" from "they were not saved".
        if kind not in self._objects:
            what = "metrics" if kind.API.startswith("metrics") else kind.PLURAL
            raise Unavailable(f"the saved cluster has no {what}")
        for (own_namespace, own_name), found in self._objects[kind].items():
            if (namespace in (None, own_namespace) or not kind.NAMESPACED) and name in ("", own_name):
                yield cast(K, found)

    def nodes(self, *, selector: str = "", name: str = "") -> Iterator[Node]:
        wanted = selectors.parse(selector)
        return (node for node in self.listing(Node, name=name) if selectors.matches(wanted, node.labels))

    def pods(
        self,
        parts: Part,
        namespace: str | None = None,
        *,
        selector: str = "",
        name: str = "",
        node: str | None = None,
        finished: bool = False,
    ) -> Iterator[Pod]:
        wanted = selectors.parse(selector)
        return (
            pod
            for pod in self.listing(Pod, namespace, name=name)
            if (finished or not pod.finished)
            and node in (None, pod.node)
            and (not selector or selectors.matches(wanted, pod.labels))
        )

    def kubelet(self, node: str, path: str) -> bytes:
        raise Unavailable("a saved cluster has no kubelets to ask")
