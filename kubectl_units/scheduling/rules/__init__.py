"""One module a scheduler filter plugin."""

from collections.abc import Callable

from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.filters import Filter
from kubectl_units.scheduling.rules import (
    attach_limits,
    cordon,
    devices,
    node_affinity,
    node_name,
    pod_affinity,
    ports,
    resources,
    spread,
    taints,
    volume_binding,
    volume_restrictions,
    volume_zone,
)
from kubectl_units.scheduling.state import Cluster

# In the default scheduler's order.
RULES: dict[str, Callable[[Pod, Cluster], Filter | None]] = {
    module.RULE: module.prepare
    for module in (
        cordon,
        node_name,
        taints,
        node_affinity,
        ports,
        resources,
        volume_restrictions,
        attach_limits,
        volume_binding,
        volume_zone,
        spread,
        pod_affinity,
        devices,
    )
}
