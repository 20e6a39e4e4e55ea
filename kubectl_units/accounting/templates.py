"""The pod that a workload or a manifest would create."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from kubectl_units.accounting import admission, injection, quota
from kubectl_units.errors import Unavailable
from kubectl_units.objects.catalog import Catalog
from kubectl_units.objects.meta import Meta, Owner
from kubectl_units.objects.pod import Pod, Toleration
from kubectl_units.objects.policy import LimitRange, Namespace, PriorityClass, ResourceQuota, RuntimeClass
from kubectl_units.objects.storage import EphemeralSource, Volume
from kubectl_units.objects.workload import DaemonSet, Deployment, ReplicaSet, StatefulSet, Workload

_REVISION = "deployment.kubernetes.io/revision"
_SYSTEM_PRIORITIES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}
_EVERY_POD_TOLERATES = tuple(
    Toleration(f"node.kubernetes.io/{key}", "Exists", effect="NoExecute") for key in ("not-ready", "unreachable")
)
_DAEMONS_TOLERATE = tuple(
    Toleration(f"node.kubernetes.io/{key}", "Exists", effect="NoSchedule")
    for key in ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")
)


class Planned(Struct):
    """A pod that does not exist yet, as admission would leave it."""

    pod: Pod
    notes: list[str] = []
    warnings: list[str] = []
    refusals: list[str] = []  # other than by quota
    charges: list[quota.Charge] = []


def pod_of(source: Pod | Workload, namespace: str) -> Pod:
    """The bare template, before any default."""
    if isinstance(source, Pod):
        name = source.name or source.metadata.generate_name
        return Pod(replace(source.metadata, name=name, namespace=source.namespace or namespace), source.spec)
    template = source.template
    # A new Deployment's pods share a hash that no existing pod has, which matchLabelKeys relies on.
    labels = {**template.metadata.labels, **({"pod-template-hash": "new"} if isinstance(source, Deployment) else {})}
    metadata = Meta(
        source.name,
        namespace=source.namespace or namespace,
        labels=labels,
        annotations=template.metadata.annotations,
        owner_references=(Owner(type(source).__name__, source.name, True),),
    )
    # Like an ephemeral volume, a claim template gives each replica a claim of its own.
    claims = tuple(Volume(claim.name, ephemeral=EphemeralSource(claim)) for claim in source.spec.volume_claim_templates)
    tolerations = template.spec.tolerations + (_DAEMONS_TOLERATE if isinstance(source, DaemonSet) else ())
    return Pod(metadata, replace(template.spec, volumes=template.spec.volumes + claims, tolerations=tolerations))


def replica_sets(workload: Workload, catalog: Catalog) -> list[ReplicaSet]:
    if not isinstance(workload, Deployment):
        return []
    owner = Owner("Deployment", workload.name, True)
    return [found for found in catalog.optional(ReplicaSet, workload.namespace) if found.metadata.controller == owner]


def creator(workload: Workload, catalog: Catalog) -> Workload:
    """What creates the pods of the current template: for a Deployment, its newest ReplicaSet."""
    revision = workload.metadata.annotations.get(_REVISION)
    current = (s for s in replica_sets(workload, catalog) if s.metadata.annotations.get(_REVISION) == revision)
    return next(current, workload)


def owned(workload: Workload, pods: Iterable[Pod]) -> list[Pod]:
    owner = Owner(type(workload).__name__, workload.name, True)
    return [
        pod
        for pod in pods
        if pod.namespace == workload.namespace and (pod.metadata.controller == owner or pod.workload == workload.title)
    ]


def is_current(pod: Pod, workload: Workload, catalog: Catalog) -> bool:
    """Whether the pod came from the workload's present template, as far as can be told."""
    if isinstance(workload, StatefulSet) and workload.status.update_revision:
        return pod.labels.get("controller-revision-hash") == workload.status.update_revision
    generation = workload.metadata.annotations.get("deprecated.daemonset.template.generation")
    if generation:
        return pod.labels.get("pod-template-generation") == generation
    return bool(owned(creator(workload, catalog), [pod]))


def _like_live(pod: Pod, live: Pod, workload: Workload, catalog: Catalog) -> tuple[Pod, str]:
    if is_current(live, workload, catalog):
        names = ("containers", "init_containers", "resources", "overhead", "tolerations", "node_selector")
        pod = Pod(replace(pod.metadata, labels=live.labels, annotations=live.metadata.annotations), pod.spec)
        pod = pod.with_spec(**{name: getattr(live.spec, name) for name in names})
        return pod, f"Sized from its newest pod, {live.name}."
    templates = [workload, *(s for s in replica_sets(workload, catalog) if owned(s, [live]))]
    declared = {container.name for found in templates for container in found.template.spec.all_containers}
    pod = pod.with_spec(
        containers=pod.spec.containers + tuple(c for c in live.spec.containers if c.name not in declared),
        init_containers=tuple(c for c in live.spec.init_containers if c.name not in declared)
        + pod.spec.init_containers,
    )
    return pod, f"Sized from the new template, with any containers that were injected into {live.name}."


def _with_classes(planned: Planned, catalog: Catalog) -> Pod:
    pod = planned.pod
    spec = pod.spec
    if name := spec.runtime_class_name:
        if runtime := catalog.get(RuntimeClass, name):
            pod = pod.with_spec(
                overhead=runtime.overhead.pod_fixed,
                node_selector={**spec.node_selector, **runtime.scheduling.node_selector},
                tolerations=spec.tolerations + runtime.scheduling.tolerations,
            )
        else:
            planned.refusals.append(f'RuntimeClass "{name}" does not exist')
    if (name := spec.priority_class_name) in _SYSTEM_PRIORITIES:
        return pod.with_spec(priority=_SYSTEM_PRIORITIES[name])
    classes = catalog.optional(PriorityClass)
    chosen = next((found for found in classes if (found.name == name if name else found.global_default)), None)
    if chosen:
        return pod.with_spec(
            priority=chosen.value, priority_class_name=chosen.name, preemption_policy=chosen.preemption_policy
        )
    if name and classes:
        planned.refusals.append(f'PriorityClass "{name}" does not exist')
    return pod


def plan(source: Pod | Workload, namespace: str, catalog: Catalog, live: Sequence[Pod] = ()) -> Planned:
    """Raises `Unavailable` only if the pod's size depends on a RuntimeClass that cannot be read."""
    planned = Planned(pod_of(source, namespace))
    namespace = planned.pod.namespace
    if live and isinstance(source, Workload):
        newest = max(live, key=lambda pod: (is_current(pod, source, catalog), pod.metadata.creation_timestamp or ""))
        planned.pod, note = _like_live(planned.pod, newest, source, catalog)
        planned.notes.append(note)
    else:
        home = next((found.metadata for found in catalog.optional(Namespace) if found.name == namespace), Meta())
        if mesh := injection.mesh(planned.pod, {**home.annotations, **home.labels}):
            planned.warnings.append(f"{mesh} would inject a proxy into {source.name}; its requests are not counted")
    if injection.lacks_gcsfuse(planned.pod):
        planned.notes.append("Includes the gcsfuse sidecar that its annotations inject.")
    for kind in (LimitRange, ResourceQuota):
        try:
            catalog.all(kind, namespace)
        except Unavailable as error:
            planned.warnings.append(f"{kind.__name__} was not checked: {error}")
    ranges = catalog.optional(LimitRange, namespace)
    pod = admission.with_defaults(injection.with_gcsfuse(_with_classes(planned, catalog)))
    pod = admission.with_limit_ranges(pod, ranges)
    planned.pod = pod.with_spec(tolerations=pod.spec.tolerations + _EVERY_POD_TOLERATES)
    planned.refusals += admission.refusals(planned.pod, ranges)
    planned.charges = quota.charges(planned.pod, catalog.optional(ResourceQuota, namespace))
    return planned
