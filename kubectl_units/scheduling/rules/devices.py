"""Device claims need a search over CEL selectors, which is not modelled."""

from kubectl_units.errors import Unavailable
from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.filters import Filter
from kubectl_units.scheduling.state import Cluster

RULE = "DynamicResources"


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    if pod.spec.resource_claims:
        raise Unavailable(f"device claims ({', '.join(c.name for c in pod.spec.resource_claims)}) are not modelled")
    return None
