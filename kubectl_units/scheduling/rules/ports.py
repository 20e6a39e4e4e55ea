"""Two pods on a node cannot share a host port."""

from collections import Counter, defaultdict

from kubectl_units.objects.pod import Pod, Port, per_shape
from kubectl_units.scheduling.filters import CountingFilter, Filter
from kubectl_units.scheduling.state import Cluster, Host

RULE = "NodePorts"
_ANY_ADDRESS = ("", "0.0.0.0")


@per_shape
def _host_ports(pod: Pod) -> list[Port]:
    """An ordinary init container's ports never count."""
    return [port for container in pod.spec.running_containers for port in container.ports if port.host_port > 0]


def _conflict(one: Port, other: Port) -> bool:
    return (
        one.host_port == other.host_port
        and (one.protocol or "TCP") == (other.protocol or "TCP")
        and (one.host_ip == other.host_ip or one.host_ip in _ANY_ADDRESS or other.host_ip in _ANY_ADDRESS)
    )


class _Ports(CountingFilter):
    rule = RULE

    def __init__(self, pod: Pod, cluster: Cluster) -> None:
        self._wanted = _host_ports(pod)
        self._taken: dict[str, Counter[str]] = defaultdict(Counter)
        for other in cluster.pods_like(cluster.namespaces, _host_ports):
            self.update(other, cluster.hosts[other.node], 1)

    def update(self, other: Pod, host: Host, sign: int) -> None:
        for port in _host_ports(other):
            if any(_conflict(port, wanted) for wanted in self._wanted):
                self._taken[host.name][f"{port.host_port}/{port.protocol or 'TCP'} by {other.path}"] += sign

    def details(self, host: Host) -> list[str]:
        taken = +self._taken[host.name]
        return [f"host port taken: {', '.join(taken)}"] if taken else []


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    if not _host_ports(pod):
        return None
    cluster.require_pods()
    return _Ports(pod, cluster)
