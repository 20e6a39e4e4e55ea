"""A bound volume's zone and region labels must agree with the node's."""

from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.claims import existing_claims, volume_of
from kubectl_units.scheduling.filters import Filter
from kubectl_units.scheduling.state import Cluster, Host

RULE = "VolumeZone"
_BETA, _STABLE = "failure-domain.beta.kubernetes.io/", "topology.kubernetes.io/"
_KEYS = [prefix + name for prefix in (_BETA, _STABLE) for name in ("zone", "region")]


class _Zones(Filter):
    rule = RULE

    def __init__(self, wanted: list[tuple[str, str, list[str]]]) -> None:
        self._wanted = wanted

    def details(self, host: Host) -> list[str]:
        labels = host.labels
        # A node without any of these labels is taken to be in a single-zone cluster.
        if any(key in labels for key in _KEYS):
            for claim, key, values in self._wanted:
                actual = labels.get(key, labels.get(key.replace(_BETA, _STABLE)))
                if actual not in values:
                    return [f'the volume of claim "{claim}" is in {" or ".join(values)}, not {actual or "here"}']
        return []


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    wanted = [
        (claim.name, key, volume.labels[key].split("__"))
        for claim in existing_claims(pod, cluster.catalog)
        if (volume := volume_of(claim, cluster.catalog))
        for key in _KEYS
        if volume.labels.get(key)
    ]
    return _Zones(wanted) if wanted else None
