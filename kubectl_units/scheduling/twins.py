"""Waiting pods for which one explanation holds."""

from collections.abc import Iterable
from functools import cache
from itertools import chain

import msgspec
from msgspec.structs import replace

from kubectl_units.errors import Unavailable
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.storage import PersistentVolume, PersistentVolumeClaim, VolumeAttachment
from kubectl_units.scheduling.claims import claims_of, has_claims, volume_of
from kubectl_units.scheduling.rules.attach_limits import attachment_of
from kubectl_units.scheduling.rules.volume_binding import claimant
from kubectl_units.scheduling.state import Cluster

# Labels that only number a replica.
_ORDINALS = (
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
)


def _likeness(pod: Pod, claims: object) -> bytes:
    inline = [replace(v, name="") for v in pod.spec.volumes if not (v.persistent_volume_claim or v.ephemeral)]
    bare = pod.with_containers(lambda container: replace(container, env=(), args=(), command=()))
    labels = {key: value for key, value in pod.labels.items() if key not in _ORDINALS}
    # A nominated pod counts against its twins, but not against itself.
    nominated = pod.status.nominated_node_name and pod.name
    return msgspec.json.encode(
        (pod.namespace, pod.metadata.controller, labels, inline, claims, replace(bare.spec, volumes=()), nominated),
        order="sorted",
    )


def _claim_names(pod: Pod) -> list[object]:
    return [(pod.name, v.name) if v.ephemeral else v.persistent_volume_claim for v in pod.spec.volumes]


def identical(pods: Iterable[Pod]) -> list[list[Pod]]:
    """Pods that the scheduler cannot tell apart."""
    groups: dict[bytes, list[Pod]] = {}
    for pod in pods:
        groups.setdefault(_likeness(pod, _claim_names(pod)), []).append(pod)
    return list(groups.values())


def _volume_name(attachment: VolumeAttachment) -> str:
    return attachment.spec.source.persistent_volume_name


def _anonymous(claim: PersistentVolumeClaim, cluster: Cluster) -> object:
    """A claim and its volume without their names, or None if another object refers to one of those."""
    catalog, meta = cluster.catalog, claim.metadata
    own = (meta.annotations, meta.deletion_timestamp, claim.is_bound, replace(claim.spec, volume_name=""), claim.status)
    if not claim.spec.volume_name:
        return None if (claim.namespace, claim.name) in catalog.grouped(PersistentVolume, claimant) else own
    volume = volume_of(claim, catalog)
    attached = catalog.grouped(VolumeAttachment, _volume_name) if catalog.optional(VolumeAttachment) else {}
    if volume is None or volume.name in attached:
        return None
    disk = attachment_of(volume)
    if disk and len(catalog.grouped(PersistentVolume, attachment_of)[disk]) > 1:
        return None
    return own, volume.labels, volume.spec.node_affinity, disk and disk[0]


def with_like_claims(groups: list[list[Pod]], cluster: Cluster) -> list[list[Pod]]:
    """Join the groups that differ only in what their claims are called, as a StatefulSet's pods in one zone do."""

    @cache
    def in_use(namespace: str) -> set[str]:
        nominees = (pod for host in cluster.hosts.values() for pod in host.nominated if pod.namespace == namespace)
        users = chain(cluster.pods_like([namespace], has_claims), nominees)
        return {name for pod in users for name in claims_of(pod, cluster.catalog)}

    def claims(pod: Pod) -> object:
        try:
            return [
                (claim and name not in in_use(pod.namespace) and _anonymous(claim, cluster)) or name
                for name, claim in claims_of(pod, cluster.catalog).items()
            ]
        except Unavailable:
            return _claim_names(pod)

    joined: dict[bytes, list[Pod]] = {}
    for pods in groups:
        joined.setdefault(_likeness(pods[0], claims(pods[0])), []).extend(pods)
    return list(joined.values())
