"""Volumes, claims and the storage objects that decide where a pod may run."""

from typing import Annotated

from msgspec import field

from kubectl_units.objects.meta import Fields, LabelSelector, NodeSelector, Object, Part, Quantities, Resources, Wire
from kubectl_units.quantity import Quantity

_STORAGE_API = "storage.k8s.io/v1"


class ClaimSpec(Fields):
    access_modes: tuple[str, ...] = ()
    selector: LabelSelector | None = None
    resources: Resources = Resources()
    volume_name: str = ""
    storage_class_name: str | None = None
    volume_mode: str = "Filesystem"
    volume_attributes_class_name: str = ""


class Phase(Fields):
    phase: str = ""


class PersistentVolumeClaim(Object):
    PLURAL = "persistentvolumeclaims"

    spec: ClaimSpec = ClaimSpec()
    status: Phase = Phase()

    @property
    def is_bound(self) -> bool:
        """The scheduler trusts the controller's annotation, not the phase."""
        return bool(self.spec.volume_name) and "pv.kubernetes.io/bind-completed" in self.metadata.annotations

    @property
    def storage_class(self) -> str:
        return _class_name(self, self.spec.storage_class_name)


class ClaimSource(Fields):
    claim_name: Annotated[str, Wire(1)] = ""


class EphemeralSource(Fields):
    volume_claim_template: PersistentVolumeClaim = PersistentVolumeClaim()


class HostPath(Fields):
    path: Annotated[str, Wire(1)] = ""


class EmptyDir(Fields):
    medium: Annotated[str, Wire(1)] = ""
    size_limit: Quantity | None = None


class GceDisk(Fields):
    pd_name: Annotated[str, Wire(1)] = ""
    read_only: Annotated[bool, Wire(4)] = False


class EbsDisk(Fields):
    volume_id: Annotated[str, Wire(1)] = field(default="", name="volumeID")


class IscsiDisk(Fields):
    iqn: Annotated[str, Wire(2)] = ""
    read_only: Annotated[bool, Wire(6)] = False


class RbdDisk(Fields):
    monitors: Annotated[tuple[str, ...], Wire(1)] = ()
    image: Annotated[str, Wire(2)] = ""
    pool: Annotated[str, Wire(4)] = "rbd"
    read_only: Annotated[bool, Wire(8)] = False


class Volume(Fields):
    # The service account token's volume has a random name in every pod.
    name: Annotated[str, Wire(1, Part.HISTORY)] = ""
    host_path: Annotated[HostPath | None, Wire(1, inside=2)] = None
    empty_dir: Annotated[EmptyDir | None, Wire(2, inside=2)] = None
    gce_persistent_disk: Annotated[GceDisk | None, Wire(3, inside=2)] = None
    aws_elastic_block_store: Annotated[EbsDisk | None, Wire(4, inside=2)] = None
    iscsi: Annotated[IscsiDisk | None, Wire(8, inside=2)] = None
    persistent_volume_claim: Annotated[ClaimSource | None, Wire(10, inside=2)] = None
    rbd: Annotated[RbdDisk | None, Wire(11, inside=2)] = None
    ephemeral: Annotated[EphemeralSource | None, Wire(29, inside=2)] = None


class CsiVolume(Fields):
    driver: str = ""
    volume_handle: str = ""


class AzureDisk(Fields):
    uri: str = field(default="", name="diskURI")


class Reference(Fields):
    kind: str = ""
    namespace: str = ""
    name: str = ""
    uid: str = ""


class VolumeAffinity(Fields):
    required: NodeSelector | None = None


class VolumeSpec(Fields):
    capacity: Quantities = {}
    access_modes: tuple[str, ...] = ()
    claim_ref: Reference | None = None
    storage_class_name: str = ""
    volume_mode: str = "Filesystem"
    volume_attributes_class_name: str = ""
    node_affinity: VolumeAffinity = VolumeAffinity()
    csi: CsiVolume | None = None
    gce_persistent_disk: GceDisk | None = None
    aws_elastic_block_store: EbsDisk | None = None
    azure_disk: AzureDisk | None = None
    local: HostPath | None = None
    host_path: HostPath | None = None


class PersistentVolume(Object):
    PLURAL = "persistentvolumes"
    NAMESPACED = False

    spec: VolumeSpec = VolumeSpec()
    status: Phase = Phase()

    @property
    def storage_class(self) -> str:
        return _class_name(self, self.spec.storage_class_name)


class TopologyValues(Fields):
    key: str = ""
    values: tuple[str, ...] = ()


class TopologyTerm(Fields):
    match_label_expressions: tuple[TopologyValues, ...] = ()


class StorageClass(Object):
    API = _STORAGE_API
    PLURAL = "storageclasses"
    NAMESPACED = False

    provisioner: str = ""
    volume_binding_mode: str = "Immediate"
    allowed_topologies: tuple[TopologyTerm, ...] = ()


class AttachLimit(Fields):
    count: int | None = None


class NodeDriver(Fields):
    name: str = ""
    allocatable: AttachLimit = AttachLimit()


class CSINodeSpec(Fields):
    drivers: tuple[NodeDriver, ...] | None = None


class CSINode(Object):
    API = _STORAGE_API
    PLURAL = "csinodes"
    NAMESPACED = False

    spec: CSINodeSpec = CSINodeSpec()


class CSIDriverSpec(Fields):
    storage_capacity: bool = False


class CSIDriver(Object):
    API = _STORAGE_API
    PLURAL = "csidrivers"
    NAMESPACED = False

    spec: CSIDriverSpec = CSIDriverSpec()


class CSIStorageCapacity(Object):
    API = _STORAGE_API
    PLURAL = "csistoragecapacities"

    storage_class_name: str = ""
    node_topology: LabelSelector | None = None
    capacity: Quantity | None = None
    maximum_volume_size: Quantity | None = None


class AttachmentSource(Fields):
    persistent_volume_name: str = ""


class AttachmentSpec(Fields):
    attacher: str = ""
    node_name: str = ""
    source: AttachmentSource = AttachmentSource()


class VolumeAttachment(Object):
    API = _STORAGE_API
    PLURAL = "volumeattachments"
    NAMESPACED = False

    spec: AttachmentSpec = AttachmentSpec()


def _class_name(owner: Object, in_spec: str | None) -> str:
    """The beta annotation still outranks the field."""
    return owner.metadata.annotations.get("volume.beta.kubernetes.io/storage-class", in_spec or "")
