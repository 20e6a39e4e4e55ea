"""Reading the whole cluster for `why` and `fit`."""

from collections.abc import Iterable

from kubectl_units.commands.session import Session
from kubectl_units.objects.meta import Part
from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.state import Cluster


def read(session: Session) -> Cluster:
    """Raises `Unavailable` if nodes cannot be had."""
    source = session.source
    pods = source.pods(Part.IDENTITY | Part.LABELS | Part.PLACEMENT)
    nodes = source.nodes()

    def describe(node: str) -> Iterable[Pod]:
        return session.optional(source.pods(Part.ALL, node=node), f"details of the pods on {node} are unknown") or []

    cluster = Cluster(nodes, pods, session.catalog, session.units, describe)
    if cluster.pods_unknown:
        session.warn(f"free room is unknown: {cluster.pods_unknown}")
    return cluster
