"""A ReadWriteOncePod claim has one user, and an inline disk one writer on a node."""

from collections import Counter, defaultdict

from kubectl_units.objects.pod import Pod, per_shape
from kubectl_units.scheduling.claims import existing_claims
from kubectl_units.scheduling.filters import CountingFilter, Filter
from kubectl_units.scheduling.state import Cluster, Host

RULE = "VolumeRestrictions"


@per_shape
def _disks(pod: Pod) -> list[tuple[str, bool]]:
    """Each inline disk, and whether another reader may share it."""
    found = []
    for volume in pod.spec.volumes:
        if gce := volume.gce_persistent_disk:
            found.append((f"GCE disk {gce.pd_name}", gce.read_only))
        if ebs := volume.aws_elastic_block_store:
            found.append((f"EBS volume {ebs.volume_id}", False))
        if iscsi := volume.iscsi:
            found.append((f"iSCSI target {iscsi.iqn}", iscsi.read_only))
        if rbd := volume.rbd:
            found += [(f"RBD image {rbd.pool}/{rbd.image} at {monitor}", rbd.read_only) for monitor in rbd.monitors]
    return found


@per_shape
def _claim_names(pod: Pod) -> set[str]:
    return {volume.persistent_volume_claim.claim_name for volume in pod.spec.volumes if volume.persistent_volume_claim}


class _Restrictions(CountingFilter):
    rule = RULE

    def __init__(self, pod: Pod, exclusive: set[str], cluster: Cluster) -> None:
        self._pod, self._exclusive = pod, exclusive
        self._on_host: dict[str, Counter[str]] = defaultdict(Counter)
        self._anywhere: Counter[str] = Counter()
        namespaces = cluster.namespaces if _disks(pod) else [pod.namespace]
        for other in cluster.pods_like(namespaces, lambda other: _disks(other) or exclusive & _claim_names(other)):
            self.update(other, cluster.hosts[other.node], 1)

    def update(self, other: Pod, host: Host, sign: int) -> None:
        for disk, shared in _disks(other):
            if any(disk == own and not (shared and own_shared) for own, own_shared in _disks(self._pod)):
                self._on_host[host.name][f"{disk} is in use by {other.path}"] += sign
        if other.namespace == self._pod.namespace:
            for name in self._exclusive & _claim_names(other):
                self._anywhere[f'ReadWriteOncePod claim "{name}" is in use by {other.path}'] += sign

    def details(self, host: Host) -> list[str]:
        found = [*+self._on_host[host.name], *+self._anywhere]
        return [", ".join(found)] if found else []


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    claims = existing_claims(pod, cluster.catalog)
    exclusive = {claim.name for claim in claims if "ReadWriteOncePod" in claim.spec.access_modes}
    if not exclusive and not _disks(pod):
        return None
    cluster.require_pods()
    return _Restrictions(pod, exclusive, cluster)
