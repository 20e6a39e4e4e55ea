"""A pod's volume claims, for the four storage rules."""

from msgspec.structs import replace

from kubectl_units.objects.catalog import Catalog
from kubectl_units.objects.meta import Meta
from kubectl_units.objects.pod import Pod, per_shape
from kubectl_units.objects.storage import PersistentVolume, PersistentVolumeClaim, StorageClass, Volume

_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
# The phase given to a claim that will be created together with its pod.
PLANNED = "Planned"


@per_shape
def has_claims(pod: Pod) -> bool:
    return any(volume.persistent_volume_claim or volume.ephemeral for volume in pod.spec.volumes)


def _from_template(pod: Pod, name: str, template: PersistentVolumeClaim, catalog: Catalog) -> PersistentVolumeClaim:
    spec = template.spec
    if spec.storage_class_name is None:
        defaults = (c.name for c in catalog.all(StorageClass) if c.metadata.annotations.get(_DEFAULT_CLASS) == "true")
        spec = replace(spec, storage_class_name=next(defaults, ""))
    metadata = Meta(name, namespace=pod.namespace, annotations=template.metadata.annotations)
    return PersistentVolumeClaim(metadata, spec, replace(template.status, phase=PLANNED))


def _owning_pod(claim: PersistentVolumeClaim) -> str | None:
    owner = claim.metadata.controller
    return owner.name if owner and owner.kind == "Pod" else None


def _ephemeral(pod: Pod, volume: Volume, catalog: Catalog) -> dict[str, PersistentVolumeClaim | None]:
    name = f"{pod.name}-{volume.name}"
    if volume.ephemeral and not pod.status.phase:
        return {name: _from_template(pod, name, volume.ephemeral.volume_claim_template, catalog)}
    if volume.name:
        return {name: catalog.get(PersistentVolumeClaim, name, pod.namespace)}
    # Volume names are not read for the cluster at large, but such a claim names its pod as its owner.
    owned = catalog.grouped(PersistentVolumeClaim, _owning_pod, pod.namespace)
    return {claim.name: claim for claim in owned.get(pod.name, ())}


def claims_of(pod: Pod, catalog: Catalog) -> dict[str, PersistentVolumeClaim | None]:
    """By name, with None for a claim that does not exist."""
    found: dict[str, PersistentVolumeClaim | None] = {}
    for volume in pod.spec.volumes:
        if volume.persistent_volume_claim:
            name = volume.persistent_volume_claim.claim_name
            found[name] = catalog.get(PersistentVolumeClaim, name, pod.namespace)
        elif volume.ephemeral:
            found.update(_ephemeral(pod, volume, catalog))
    return found


def existing_claims(pod: Pod, catalog: Catalog) -> list[PersistentVolumeClaim]:
    return [claim for claim in claims_of(pod, catalog).values() if claim] if has_claims(pod) else []


def volume_of(claim: PersistentVolumeClaim, catalog: Catalog) -> PersistentVolume | None:
    return catalog.get(PersistentVolume, claim.spec.volume_name) if claim.spec.volume_name else None


def class_of(claim: PersistentVolumeClaim, catalog: Catalog) -> StorageClass | None:
    return catalog.get(StorageClass, claim.storage_class) if claim.storage_class else None
