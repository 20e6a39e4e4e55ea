"""Bound volumes must reach the node; unbound claims must find a volume there, or get one made."""

from collections.abc import Callable

from kubectl_units.objects import selectors
from kubectl_units.objects.catalog import Catalog
from kubectl_units.objects.meta import NodeSelector
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.storage import (
    CSIDriver,
    CSIStorageCapacity,
    PersistentVolume,
    PersistentVolumeClaim,
    StorageClass,
)
from kubectl_units.quantity import amount
from kubectl_units.scheduling.claims import PLANNED, claims_of, class_of, has_claims, volume_of
from kubectl_units.scheduling.filters import CountingFilter, Filter
from kubectl_units.scheduling.rules.node_affinity import labels_seen
from kubectl_units.scheduling.state import Cluster, Host

RULE = "VolumeBinding"
_SELECTED_NODE = "volume.kubernetes.io/selected-node"


def _size(claim: PersistentVolumeClaim) -> int:
    return amount("storage", claim.spec.resources.requests.get("storage", 0))


def _capacity(volume: PersistentVolume) -> int:
    return amount("storage", volume.spec.capacity.get("storage", 0))


def _reaches(volume: PersistentVolume, host: Host) -> bool:
    return selectors.node_matches(volume.spec.node_affinity.required, host.labels)


def claimant(volume: PersistentVolume) -> tuple[str, str] | None:
    owner = volume.spec.claim_ref
    return (owner.namespace, owner.name) if owner else None


def _candidates(claim: PersistentVolumeClaim, catalog: Catalog) -> list[PersistentVolume]:
    """Existing volumes that suit a claim, smallest first. One that is reserved for it is the only choice."""
    suitable, wanted, volumes = [], claim.spec, catalog.grouped(PersistentVolume, claimant)
    for volume in sorted(volumes.get(None, []) + volumes.get((claim.namespace, claim.name), []), key=_capacity):
        spec, owner = volume.spec, volume.spec.claim_ref
        if (
            volume.storage_class != claim.storage_class
            or _capacity(volume) < _size(claim)
            or spec.volume_mode != wanted.volume_mode
            or spec.volume_attributes_class_name != wanted.volume_attributes_class_name
            or volume.metadata.deletion_timestamp
        ):
            continue
        if owner:
            if owner.uid in ("", claim.metadata.uid):
                return [volume]
        elif (
            volume.status.phase == "Available"
            and set(wanted.access_modes) <= set(spec.access_modes)
            and (wanted.selector is None or selectors.matches(wanted.selector, volume.labels))
        ):
            suitable.append(volume)
    return suitable


def _pod_wide(name: str, claim: PersistentVolumeClaim | None, catalog: Catalog) -> str:
    """A fault that keeps the pod off every node."""
    if claim is None:
        return f'claim "{name}" does not exist'
    if claim.metadata.deletion_timestamp:
        return f'claim "{name}" is being deleted'
    if claim.status.phase == "Lost" or (claim.is_bound and volume_of(claim, catalog) is None):
        return f'claim "{name}" is bound to volume "{claim.spec.volume_name}", which does not exist'
    if claim.is_bound:
        return ""
    storage_class = class_of(claim, catalog)
    if storage_class is None:
        cause = f'storage class "{claim.storage_class}" does not exist' if claim.storage_class else "it has no class"
        return f'claim "{name}" is not bound, and {cause}'
    waits = storage_class.volume_binding_mode == "WaitForFirstConsumer" and not claim.spec.volume_name
    if waits or claim.status.phase == PLANNED:
        return ""
    return f'claim "{name}" is not bound yet, and class "{storage_class.name}" binds before scheduling'


class _Binding(CountingFilter):
    rule = RULE

    def __init__(self, pod: Pod, cluster: Cluster) -> None:
        self._pod, self._catalog, self._units = pod, cluster.catalog, cluster.units
        claims = claims_of(pod, self._catalog)
        self._faults = [fault for name, claim in claims.items() if (fault := _pod_wide(name, claim, self._catalog))]
        sound = [] if self._faults else sorted(filter(None, claims.values()), key=_size)
        self._ties: list[tuple[NodeSelector, str]] = []
        for claim in sound:
            if claim.is_bound:
                self._tie(claim, volume_of(claim, self._catalog))
        self._unbound = [(c, self._existing(c), class_of(c, self._catalog)) for c in sound if not c.is_bound]
        self._capacities = {c.storage_class: self._published(found) for c, _, found in self._unbound if found}
        self._taken: set[str] = set()

    def _tie(self, claim: PersistentVolumeClaim, volume: PersistentVolume | None) -> None:
        if volume and (required := volume.spec.node_affinity.required):
            detail = f'the volume of claim "{claim.name}" is tied to {selectors.describe_nodes(required)}'
            self._ties.append((required, detail))

    def _existing(self, claim: PersistentVolumeClaim) -> list[PersistentVolume]:
        return [] if _SELECTED_NODE in claim.metadata.annotations else _candidates(claim, self._catalog)

    def _published(self, storage_class: StorageClass) -> list[CSIStorageCapacity] | None:
        """None unless the driver asks for its free capacity to be checked."""
        if storage_class.provisioner.startswith("kubernetes.io/"):
            return None
        driver = self._catalog.get(CSIDriver, storage_class.provisioner)
        if driver is None or not driver.spec.storage_capacity:
            return None
        return [c for c in self._catalog.all(CSIStorageCapacity) if c.storage_class_name == storage_class.name]

    def _cannot_provision(self, claim: PersistentVolumeClaim, storage_class: StorageClass, host: Host) -> str:
        title = f'claim "{claim.name}"'
        if storage_class.provisioner in ("", "kubernetes.io/no-provisioner"):
            return f'no free volume of class "{storage_class.name}" here suits {title}'
        terms = [term.match_label_expressions for term in storage_class.allowed_topologies]
        if terms and not any(term and all(host.labels.get(e.key) in e.values for e in term) for term in terms):
            seen = labels_seen([expression.key for term in terms for expression in term], host.labels)
            return f'class "{storage_class.name}" cannot make a volume for {title} on a node with {seen}'
        published = self._capacities[storage_class.name]
        if published is None:
            return ""
        offers = (c for c in published if selectors.matches(c.node_topology, host.labels))
        largest = max((amount("storage", c.maximum_volume_size or c.capacity or 0) for c in offers), default=0)
        if largest >= _size(claim):
            return ""
        needed, offered = (self._units.text("storage", size) for size in (_size(claim), largest))
        return f"{title} needs {needed} of storage, and the driver offers {offered} here"

    def _match(self, host: Host) -> tuple[dict[str, PersistentVolumeClaim], str]:
        """The volumes that unbound claims would take there, and what stops the others."""
        chosen: dict[str, PersistentVolumeClaim] = {}
        for claim, volumes, storage_class in self._unbound:
            if (selected := claim.metadata.annotations.get(_SELECTED_NODE, host.name)) != host.name:
                return chosen, f'claim "{claim.name}" is being provisioned for node {selected}'
            free = (v.name for v in volumes if v.name not in chosen and v.name not in self._taken and _reaches(v, host))
            if name := next(free, ""):
                chosen[name] = claim
            elif storage_class and (fault := self._cannot_provision(claim, storage_class, host)):
                return chosen, fault
        return chosen, ""

    def update(self, other: Pod, host: Host, sign: int) -> None:
        """A replica of the pod uses up the volumes of its own claims, and ties shared claims to theirs."""
        if sign < 0 or other.memo is not self._pod.memo:
            return
        for name, claim in self._match(host)[0].items():
            if claim.status.phase == PLANNED:
                self._taken.add(name)
            else:
                self._unbound = [entry for entry in self._unbound if entry[0] is not claim]
                self._tie(claim, self._catalog.get(PersistentVolume, name))

    def closes(self, values_of: Callable[[str], set[str]]) -> bool:
        return any(selectors.excludes_all(required, values_of) for required, _ in self._ties)

    def details(self, host: Host) -> list[str]:
        if self._faults:
            return self._faults
        found = []
        for required, detail in self._ties:
            if not selectors.node_matches(required, host.labels):
                found.append(detail)
                break
        fault = self._match(host)[1]
        return [*found, fault] if fault else found


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    return _Binding(pod, cluster) if has_claims(pod) else None
