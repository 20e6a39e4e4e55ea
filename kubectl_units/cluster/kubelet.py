"""Asking kubelets about themselves, through the API server's node proxy."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import msgspec

from kubectl_units.cluster import files
from kubectl_units.cluster.source import Source
from kubectl_units.errors import BadFile, Unavailable
from kubectl_units.objects.usage import KubeletConfiguration, KubeletFacts

CONCURRENCY = 16

_SAMPLE = re.compile(r"^(container_(?:spec|cpu_cfs)_\w+)\{(.*)\} ([0-9.e+]+)", re.MULTILINE)
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class _Configz(msgspec.Struct):
    kubeletconfig: KubeletConfiguration


class _Rlimit(msgspec.Struct):
    maxpid: int | None = None
    curproc: int | None = None


class _NodeStats(msgspec.Struct):
    rlimit: _Rlimit = msgspec.field(default_factory=_Rlimit)


class _Summary(msgspec.Struct):
    node: _NodeStats


def ask_each[T](nodes: Iterable[str], ask: Callable[[str], T]) -> dict[str, T | Unavailable]:
    """Ask a bounded number at a time. A kubelet that fails costs only its own entry."""

    def attempt(node: str) -> T | Unavailable:
        try:
            return ask(node)
        except Unavailable as error:
            return error

    names, pool = list(nodes), ThreadPoolExecutor(CONCURRENCY)
    try:
        return dict(zip(names, pool.map(attempt, names), strict=True))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def from_file(path: str) -> KubeletConfiguration:
    """A KubeletConfiguration file, or a saved `configz`."""
    file = files.label(path)
    for tree in files.yaml_documents(files.read_text(path), file, located=True):
        if isinstance(tree, dict) and (tree.get("kind") == "KubeletConfiguration" or "kubeletconfig" in tree):
            return files.convert(tree.get("kubeletconfig", tree), KubeletConfiguration, file)
    raise BadFile(file, "no document in it has `kind: KubeletConfiguration`")


def configuration(source: Source, node: str) -> KubeletConfiguration:
    try:
        return msgspec.json.decode(source.kubelet(node, "configz"), type=_Configz).kubeletconfig
    except msgspec.MsgspecError:
        raise Unavailable("its configz is not a kubelet configuration") from None


def facts(source: Source, node: str) -> KubeletFacts:
    config = configuration(source, node)
    try:
        limits = msgspec.json.decode(source.kubelet(node, "stats/summary"), type=_Summary).node.rlimit
    except Unavailable, msgspec.MsgspecError:
        # Statistics need a working runtime. The configuration alone still explains the reservation.
        limits = _Rlimit()
    return KubeletFacts(config, limits.maxpid, limits.curproc)


def cadvisor(source: Source, node: str) -> dict[tuple[str, str, str], dict[str, float]]:
    """cgroup settings and throttling by namespace, pod and container. The pod's own cgroup is container ""."""
    found: dict[tuple[str, str, str], dict[str, float]] = {}
    for metric, written, value in _SAMPLE.findall(source.kubelet(node, "metrics/cadvisor").decode(errors="replace")):
        labels = dict(_LABEL.findall(written))
        # The sandbox has no container name either, but it has an image.
        if labels.get("pod") and (labels.get("container") or not labels.get("image")):
            key = (labels.get("namespace", ""), labels["pod"], labels.get("container", ""))
            found.setdefault(key, {})[metric] = float(value)
    return found
