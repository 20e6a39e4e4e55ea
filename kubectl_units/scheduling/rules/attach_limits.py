"""A CSI driver attaches only so many volumes to one node."""

from collections import Counter, defaultdict
from functools import lru_cache

from kubectl_units.objects.catalog import Catalog
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.storage import CSINode, PersistentVolume, PersistentVolumeClaim, VolumeAttachment
from kubectl_units.scheduling.claims import class_of, existing_claims, has_claims, volume_of
from kubectl_units.scheduling.filters import CountingFilter, Filter
from kubectl_units.scheduling.state import Cluster, Host

RULE = "NodeVolumeLimits"
_EBS, _GCE, _AZURE = "ebs.csi.aws.com", "pd.csi.storage.gke.io", "disk.csi.azure.com"
# In-tree plugins are served by their CSI successors.
_MIGRATED = {"kubernetes.io/aws-ebs": _EBS, "kubernetes.io/gce-pd": _GCE, "kubernetes.io/azure-disk": _AZURE}

Attachment = tuple[str, str]  # the driver, and its name for the volume


def attachment_of(volume: PersistentVolume) -> Attachment | None:
    spec = volume.spec
    if spec.csi:
        return spec.csi.driver, spec.csi.volume_handle
    if spec.aws_elastic_block_store:
        return _EBS, spec.aws_elastic_block_store.volume_id
    if spec.gce_persistent_disk:
        return _GCE, spec.gce_persistent_disk.pd_name
    return (_AZURE, spec.azure_disk.uri) if spec.azure_disk else None


def _attachments(pod: Pod, catalog: Catalog) -> set[Attachment]:
    found = set()
    for claim in existing_claims(pod, catalog):
        if volume := volume_of(claim, catalog):
            found.add(attachment_of(volume))
        elif storage_class := class_of(claim, catalog):
            found.add((_MIGRATED.get(storage_class.provisioner, storage_class.provisioner), f"claim {claim.path}"))
    return {one for one in found if one and not one[0].startswith("kubernetes.io/")}


class _Survey:
    """What is the same for every pod that is tried on a cluster."""

    def __init__(self, cluster: Cluster) -> None:
        self._catalog = catalog = cluster.catalog
        # One read in place of one for each namespace.
        catalog.optional(PersistentVolumeClaim)
        # A volume stays attached for a while after its pod has gone.
        self._held: dict[str, set[Attachment]] = defaultdict(set)
        for attachment in catalog.optional(VolumeAttachment):
            volume = catalog.get(PersistentVolume, attachment.spec.source.persistent_volume_name)
            if volume and volume.spec.csi:
                self._held[attachment.spec.node_name].add((attachment.spec.attacher, volume.spec.csi.volume_handle))
        # Whatever cannot be read must show now, while the rule can still be reported as unchecked.
        for host in cluster.hosts.values():
            self.attached(host)
            for nominee in host.nominated:
                _attachments(nominee, catalog)

    def attached(self, host: Host) -> set[Attachment]:
        if RULE not in host.memo:
            used = (_attachments(pod, self._catalog) for pod in host.pods if has_claims(pod))
            host.memo[RULE] = self._held[host.name].union(*used)
        found: set[Attachment] = host.memo[RULE]
        return found


_survey = lru_cache(maxsize=1)(_Survey)


@lru_cache(maxsize=8)
def _limits(catalog: Catalog, driver: str) -> dict[str, int]:
    """By node name."""
    return {
        node.name: found.allocatable.count
        for node in catalog.all(CSINode)
        for found in node.spec.drivers or ()
        if found.name == driver and found.allocatable.count is not None
    }


class _Limits(CountingFilter):
    rule = RULE

    def __init__(self, wanted: set[Attachment], limits: dict[str, dict[str, int]], cluster: Cluster) -> None:
        self._wanted, self._limits, self._catalog, self._survey = wanted, limits, cluster.catalog, _survey(cluster)
        # Packing places replicas without adding them to a host's pods.
        self._added: dict[str, Counter[Attachment]] = defaultdict(Counter)

    def update(self, other: Pod, host: Host, sign: int) -> None:
        for attachment in _attachments(other, self._catalog):
            self._added[host.name][attachment] += sign

    def details(self, host: Host) -> list[str]:
        attached = self._survey.attached(host)
        if host.name in self._added:
            attached = attached.union(+self._added[host.name])
        for driver, limits in self._limits.items():
            limit = limits.get(host.name)
            if limit is None or len(attached) + len(self._wanted) <= limit:
                continue
            in_use, more = (sum(own == driver for own, _ in some) for some in (attached, self._wanted - attached))
            if more and in_use + more > limit:
                return [f"{driver} has {in_use} of {limit} volumes attached, and the pod needs {more} more"]
        return []


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    wanted = _attachments(pod, cluster.catalog)
    limits = {driver: _limits(cluster.catalog, driver) for driver, _ in sorted(wanted)}
    if not any(limits.values()):
        return None
    cluster.require_pods()
    return _Limits(wanted, limits, cluster)
