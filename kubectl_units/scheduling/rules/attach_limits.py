"""A CSI driver attaches only so many volumes to one node."""

from collections import Counter, defaultdict

from kubectl_units.objects.catalog import Catalog
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.storage import CSINode, PersistentVolume, VolumeAttachment
from kubectl_units.scheduling.claims import class_of, existing_claims, has_claims, volume_of
from kubectl_units.scheduling.filters import CountingFilter, Filter
from kubectl_units.scheduling.state import Cluster, Host

RULE = "NodeVolumeLimits"
_EBS, _GCE, _AZURE = "ebs.csi.aws.com", "pd.csi.storage.gke.io", "disk.csi.azure.com"
# In-tree plugins are served by their CSI successors.
_MIGRATED = {"kubernetes.io/aws-ebs": _EBS, "kubernetes.io/gce-pd": _GCE, "kubernetes.io/azure-disk": _AZURE}

Attachment = tuple[str, str]  # the driver, and its name for the volume


def _of_volume(volume: PersistentVolume) -> Attachment | None:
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
            found.add(_of_volume(volume))
        elif storage_class := class_of(claim, catalog):
            found.add((_MIGRATED.get(storage_class.provisioner, storage_class.provisioner), f"claim {claim.path}"))
    return {one for one in found if one and not one[0].startswith("kubernetes.io/")}


class _Limits(CountingFilter):
    rule = RULE

    def __init__(self, wanted: set[Attachment], limits: dict[str, dict[str, int]], cluster: Cluster) -> None:
        self._wanted, self._limits, self._catalog = wanted, limits, cluster.catalog
        self._attached: dict[str, Counter[Attachment]] = defaultdict(Counter)
        for other in cluster.pods_like(cluster.namespaces, has_claims):
            self._count(_attachments(other, self._catalog), other.node, 1)
        # A volume stays attached for a while after its pod has gone.
        for attachment in self._catalog.optional(VolumeAttachment):
            volume = self._catalog.get(PersistentVolume, attachment.spec.source.persistent_volume_name)
            if volume and volume.spec.csi:
                self._count({(attachment.spec.attacher, volume.spec.csi.volume_handle)}, attachment.spec.node_name, 1)

    def _count(self, attachments: set[Attachment], node: str, sign: int) -> None:
        for attachment in attachments:
            self._attached[node][attachment] += sign

    def update(self, other: Pod, host: Host, sign: int) -> None:
        self._count(_attachments(other, self._catalog), host.name, sign)

    def details(self, host: Host) -> list[str]:
        attached = (+self._attached[host.name]).keys()
        in_use = Counter(driver for driver, _ in attached)
        for driver, more in sorted(Counter(driver for driver, _ in self._wanted - attached).items()):
            limit = self._limits.get(host.name, {}).get(driver)
            if limit is not None and in_use[driver] + more > limit:
                return [f"{driver} has {in_use[driver]} of {limit} volumes attached, and the pod needs {more} more"]
        return []


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    wanted = _attachments(pod, cluster.catalog)
    if not wanted:
        return None
    drivers = {driver for driver, _ in wanted}
    limits = {
        node.name: {
            driver.name: driver.allocatable.count
            for driver in node.spec.drivers or ()
            if driver.name in drivers and driver.allocatable.count is not None
        }
        for node in cluster.catalog.all(CSINode)
    }
    if not any(limits.values()):
        return None
    cluster.require_pods()
    return _Limits(wanted, limits, cluster)
