"""A cordoned node takes only pods that tolerate the cordon."""

from kubectl_units.objects.node import Taint
from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.filters import Filter
from kubectl_units.scheduling.rules.taints import tolerated
from kubectl_units.scheduling.state import Cluster, Host

RULE = "NodeUnschedulable"
_CORDON = Taint("node.kubernetes.io/unschedulable", effect="NoSchedule")


class _Cordon(Filter):
    rule = RULE

    def details(self, host: Host) -> list[str]:
        return ["cordoned"] if host.node.spec.unschedulable else []


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    return None if tolerated(_CORDON, pod.spec.tolerations) else _Cordon()
