"""Changes to the pod itself that would let it run: smaller requests, a toleration, a looser spread."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from kubectl_units.accounting import addition, admission
from kubectl_units.accounting.requests import aggregate, size_of, thousandths
from kubectl_units.accounting.usage import pod_usage
from kubectl_units.containers import jvm
from kubectl_units.objects.meta import Resources
from kubectl_units.objects.node import Taint
from kubectl_units.objects.pod import Container, Pod, Toleration
from kubectl_units.objects.policy import LimitRange
from kubectl_units.objects.usage import PodMetrics
from kubectl_units.quantity import CPU, DISK, MEMORY, MI, PODS, amount, from_milli, is_bytes, manifest
from kubectl_units.scheduling.filters import Blocker
from kubectl_units.scheduling.finding import Fix
from kubectl_units.scheduling.rules import resources, spread, taints
from kubectl_units.scheduling.state import Cluster, Host
from kubectl_units.scheduling.trial import Trial

_HOSTS_TRIED = 4
_LEAST_BYTES = 8 * MI
# Taints that say a node is unwell, leaving, not set up yet, or the control plane's.
_SYSTEM_TAINTS = (
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
    "node-role.kubernetes.io/etcd",
    "node-role.kubernetes.io/controlplane",
    "CriticalAddonsOnly",
    "ToBeDeletedByClusterAutoscaler",
    "karpenter.sh/",
    "cloud.google.com/impending-node-termination",
    "aws-node-termination-handler/",
    "kubernetes.io/arch",
    "components.gke.io/",
)


class Remedy(msgspec.Struct):
    pod: Pod
    kind: str
    text: str
    patch: dict[str, Any]


def is_safe_to_tolerate(taint: Taint) -> bool:
    return not taint.key.startswith(_SYSTEM_TAINTS) and "not-ready" not in taint.key


def _floor(pod: Pod, container: Container, resource: str, cluster: Cluster) -> int:
    """The least that may be advised: never under a JVM's heap, nor under what the pod's replicas use now."""
    least = _LEAST_BYTES if is_bytes(resource) else 1
    if resource == MEMORY and (heap := jvm.heap(container, pod.spec.resources)) and heap.size:
        least = max(least, heap.size)
    if resource in (CPU, MEMORY) and pod.owner_kind:
        title = f"{pod.owner_kind}/{pod.name}"
        for replica in cluster.pods_like([pod.namespace], lambda other: other.workload in (pod.workload, title)):
            if cluster.catalog.optional(PodMetrics, pod.namespace):
                metrics = cluster.catalog.get(PodMetrics, replica.name, pod.namespace)
                least = max(least, (pod_usage(metrics, container.name) or {}).get(resource, 0))
    return least


def _tidied(resource: str, value: int) -> int:
    return value // MI * MI if is_bytes(resource) else value


def _set(current: Resources, resource: str, value: int) -> Resources:
    written = manifest(resource, value)
    # Hugepages and extended resources cannot be overcommitted, so their limit has to follow.
    limits = current.limits if resource in (CPU, MEMORY, DISK) else {**current.limits, resource: written}
    return Resources(limits, {**current.requests, resource: written})


def _with_container(pod: Pod, changed: Container) -> Pod:
    return pod.with_containers(lambda container: changed if container.name == changed.name else container)


def _containers_total(pod: Pod, resource: str) -> int:
    return from_milli(resource, aggregate(pod.spec, lambda c: thousandths(c.resources.requests)).get(resource, 0))


def _lower_containers(pod: Pod, resource: str, target: int, cluster: Cluster) -> Pod | None:
    def request(container: Container) -> int:
        return amount(resource, container.resources.requests.get(resource, 0))

    while (excess := _containers_total(pod, resource) - target) > 0:
        init = addition.deciding_init(pod, resource)
        sidecars = [c for c in pod.spec.init_containers if c.is_sidecar]
        choices = [init, *sidecars] if init else sorted(pod.spec.running_containers, key=request, reverse=True)
        for container in choices:
            floor = -_tidied(resource, -_floor(pod, container, resource, cluster))
            value = max(_tidied(resource, request(container) - excess), floor)
            if value < request(container):
                smaller = replace(container, resources=_set(container.resources, resource, value))
                pod = _with_container(pod, smaller)
                break
        else:
            return None
    return pod


def _lowered(pod: Pod, shortfalls: Sequence[Blocker], cluster: Cluster) -> Remedy | None:
    before = pod
    for blocker in shortfalls:
        resource = blocker.resource or PODS
        if resource == PODS or resource.startswith("hugepages-"):
            return None
        overhead = amount(resource, pod.spec.overhead.get(resource, 0))
        target = size_of(pod).requests[resource] - overhead - (blocker.short or 0)
        if pod.spec.resources and addition.set_at_pod_level(pod, resource):
            target = _tidied(resource, target)
            if target < sum(_floor(pod, c, resource, cluster) for c in pod.spec.running_containers):
                return None
            pod = pod.with_spec(resources=_set(pod.spec.resources, resource, target))
        if (smaller := _lower_containers(pod, resource, target, cluster)) is None:
            return None
        pod = smaller
    if admission.refusals(pod, cluster.catalog.optional(LimitRange, pod.namespace)):
        return None
    patch: dict[str, Any] = {}
    steps: list[str] = []

    def note(title: str, old: Resources, new: Resources) -> dict[str, Any]:
        changed = {name: value for name, value in new.requests.items() if value != old.requests[name]}
        steps.extend(f"the {name} request of {title} to {value}" for name, value in changed.items())
        limits = {name: value for name, value in new.limits.items() if value != old.limits.get(name)}
        return {"requests": changed, **({"limits": limits} if limits else {})}

    if before.spec.resources and pod.spec.resources and pod.spec.resources != before.spec.resources:
        patch["resources"] = note("the pod", before.spec.resources, pod.spec.resources)
    for old, new in zip(before.spec.all_containers, pod.spec.all_containers, strict=True):
        if old != new:
            entry = {"name": new.name, "resources": note(f'"{new.name}"', old.resources, new.resources)}
            patch.setdefault("containers" if old in before.spec.containers else "initContainers", []).append(entry)
    return Remedy(pod, "lower-request", f"lower {' and '.join(steps)}", patch)


def _tolerating(pod: Pod, host: Host) -> Remedy | None:
    found = taints.untolerated(pod, host.node)
    if not all(map(is_safe_to_tolerate, found)):
        return None
    added = tuple(Toleration(t.key, "Equal" if t.value else "Exists", t.value, t.effect) for t in found)
    pod = pod.with_spec(tolerations=pod.spec.tolerations + added)
    text = f"add a toleration for {' and '.join(map(str, found))}"
    return Remedy(pod, "tolerate", text, {"tolerations": msgspec.to_builtins(added)})


def _respread(pod: Pod, host: Host, cluster: Cluster) -> Remedy | None:
    """Stop counting nodes that the pod cannot use if that is enough; otherwise allow the skew."""
    steps, changes = [], []
    for position, domains in enumerate(spread.Spreading(pod, cluster).domains):
        old = domains.constraint
        if domains.key not in host.labels:
            return None
        if (skew := domains.skew(host)) <= old.max_skew:
            continue
        constraints = pod.spec.topology_spread_constraints
        honouring, looser = (
            pod.with_spec(topology_spread_constraints=tuple(new if c is old else c for c in constraints))
            for new in (replace(old, node_taints_policy="Honor"), replace(old, max_skew=skew))
        )
        enough = spread.Spreading(honouring, cluster).domains[position].skew(host) <= old.max_skew
        pod, field, value = (honouring, "nodeTaintsPolicy", "Honor") if enough else (looser, "maxSkew", skew)
        steps.append(f"{field}: {value} on the spread over {domains.key}")
        changes.append({"topologyKey": domains.key, "whenUnsatisfiable": "DoNotSchedule", field: value})
    return Remedy(pod, "relax-spread", f"set {' and '.join(steps)}", {"topologySpreadConstraints": changes})


def _remedies(pod: Pod, host: Host, blockers: list[Blocker], cluster: Cluster) -> list[Remedy] | None:
    applied: list[Remedy] = []
    for rule in dict.fromkeys(blocker.rule for blocker in blockers):
        if rule == taints.RULE:
            remedy = _tolerating(pod, host)
        elif rule == resources.RULE:
            remedy = _lowered(pod, [blocker for blocker in blockers if blocker.rule == rule], cluster)
        else:
            remedy = _respread(pod, host, cluster)
        if remedy is None:
            return None
        applied.append(remedy)
        pod = remedy.pod
    return applied


def pod_changes(trial: Trial, blockers: dict[str, list[Blocker]]) -> Iterator[Fix]:
    """For each distinct mix of curable blockers, a cure for the closest node that has it."""
    cluster = trial.cluster
    mixes: dict[frozenset[str], list[Host]] = {}
    for name, found in blockers.items():
        host, rules = cluster.hosts[name], frozenset(blocker.rule for blocker in found)
        usable = not host.node.not_ready and all(map(is_safe_to_tolerate, taints.untolerated(trial.pod, host.node)))
        if usable and rules <= {taints.RULE, resources.RULE, spread.RULE}:
            mixes.setdefault(rules, []).append(host)
    cured: list[frozenset[str]] = []
    for rules in sorted(mixes, key=len):
        if any(simpler < rules for simpler in cured):
            continue
        for host in mixes[rules][:_HOSTS_TRIED]:
            applied = _remedies(trial.pod, host, blockers[host.name], cluster)
            if applied and Trial(applied[-1].pod, cluster).allows(host):
                cured.append(rules)
                yield Fix(
                    applied[0].kind if len(applied) == 1 else "change-pod",
                    f"{', and '.join(remedy.text for remedy in applied)}; it then fits on {host.name}",
                    {
                        "node": host.name,
                        "requests": size_of(applied[-1].pod).requests,
                        "patch": {key: value for remedy in applied for key, value in remedy.patch.items()},
                    },
                )
                break
