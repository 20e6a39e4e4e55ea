"""Making room by moving other pods: a bounded search, and the scheduler's own preemption."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import combinations, islice

from kubectl_units.accounting.usage import SYSTEM_CRITICAL
from kubectl_units.errors import Unavailable
from kubectl_units.objects import selectors
from kubectl_units.objects.pod import Pod, PodStatus
from kubectl_units.objects.policy import PodDisruptionBudget
from kubectl_units.quantity import PODS, Amounts
from kubectl_units.scheduling.claims import existing_claims, volume_of
from kubectl_units.scheduling.filters import Blocker
from kubectl_units.scheduling.finding import Fix
from kubectl_units.scheduling.rules import attach_limits, pod_affinity, ports, resources, spread, volume_restrictions
from kubectl_units.scheduling.state import Cluster, Host, bound_to, demand, is_resident
from kubectl_units.scheduling.trial import Trial

# The rules that other pods leaving can satisfy.
CROWDING = {rule.RULE for rule in (ports, resources, volume_restrictions, attach_limits, spread, pod_affinity)}
MOST_PODS_MOVED = 3
_HOSTS_TRIED = 8
_CANDIDATES = 16
_SETS_TRIED = 12


def unbound(pod: Pod) -> Pod:
    """The replacement that a pod's controller would create."""
    return Pod(pod.metadata, bound_to(pod, "").spec, PodStatus("Pending"))


def crowded_hosts(cluster: Cluster, blockers: dict[str, list[Blocker]]) -> Iterator[Host]:
    return (cluster.hosts[name] for name, found in blockers.items() if all(b.rule in CROWDING for b in found))


def _movable(pod: Pod, cluster: Cluster) -> bool:
    if is_resident(pod) or not pod.owner_kind or pod.terminating or pod.spec.priority >= SYSTEM_CRITICAL:
        return False
    if any(v.host_path or v.ephemeral or (v.empty_dir and v.empty_dir.medium != "Memory") for v in pod.spec.volumes):
        return False
    try:
        volumes = [volume_of(claim, cluster.catalog) for claim in existing_claims(pod, cluster.catalog)]
    except Unavailable:
        return False
    return all(volume and not (volume.spec.local or volume.spec.host_path) for volume in volumes)


def _budgets_in_the_way(pods: Sequence[Pod], cluster: Cluster) -> list[str]:
    return [
        budget.path
        for namespace in sorted({pod.namespace for pod in pods})
        for budget in cluster.catalog.optional(PodDisruptionBudget, namespace)
        if sum(pod.namespace == namespace and selectors.matches(budget.spec.selector, pod.labels) for pod in pods)
        > budget.status.disruptions_allowed
    ]


def _share(part: int, whole: int) -> float:
    """Within 0 and 1, as the API server accepts quantities that no float holds."""
    return max(0, min(part, whole)) / max(1, whole)


class _Search:
    def __init__(self, trial: Trial) -> None:
        self._trial, self._cluster = trial, trial.cluster
        self._hosts = sorted(self._cluster.hosts.values(), key=lambda host: -host.free.get("memory", 0))
        self._most_free: Amounts = {}
        for host in self._hosts:
            self._most_free.update((r, free) for r, free in host.free.items() if free > self._most_free.get(r, 0))

    def _sets(self, host: Host, blockers: list[Blocker]) -> list[tuple[Pod, ...]]:
        """Sets of pods whose leaving covers the shortfall, the least disruptive first."""
        short = {blocker.resource: blocker.short or 0 for blocker in blockers if blocker.resource}
        named = " ".join(blocker.detail for blocker in blockers)

        def weight(pod: Pod) -> float:
            return sum(_share(value, host.allocatable.get(name, 0)) for name, value in demand(pod).items())

        def relief(pod: Pod) -> tuple[bool, float, float]:
            covered = sum(_share(demand(pod).get(name, 0), need) for name, need in short.items())
            return pod.path not in named, -covered, weight(pod)

        placeable = [p for p in host.pods if all(self._most_free.get(r, 0) >= v for r, v in demand(p).items())]
        candidates = list(islice((p for p in sorted(placeable, key=relief) if _movable(p, self._cluster)), _CANDIDATES))
        found: list[tuple[Pod, ...]] = []
        for size in range(1, MOST_PODS_MOVED + 1):
            if len(found) < _SETS_TRIED:
                enough = [
                    pods
                    for pods in combinations(candidates, size)
                    if all(sum([demand(pod).get(name, 0) for pod in pods]) >= need for name, need in short.items())
                ]
                # A Job's pod loses its work when it moves.
                found += sorted(
                    enough,
                    key=lambda pods: (
                        not any(pod.path in named for pod in pods),
                        any(pod.owner_kind == "Job" for pod in pods),
                        sum(map(weight, pods)),
                    ),
                )
        return found[:_SETS_TRIED]

    def _destinations(self, host: Host, pods: Sequence[Pod]) -> list[str] | None:
        """Run the rules with the pods gone, ours in their place, and each of them somewhere else."""
        with self._trial.changed(pods, -1), ExitStack() as placed:
            if not self._trial.allows(host):
                return None
            placed.enter_context(self._trial.changed([bound_to(self._trial.pod, host.name)], 1))
            names = []
            for pod in pods:
                mover = Trial(unbound(pod), self._cluster)
                others = (h for h in self._hosts if h is not host and not h.node.not_ready and mover.allows(h))
                if mover.unchecked or (target := next(others, None)) is None:
                    return None
                placed.enter_context(mover.changed([bound_to(mover.pod, target.name)], 1))
                names.append(target.name)
            return names

    def fixes(self, host: Host, blockers: list[Blocker]) -> Iterator[Fix]:
        for pods in self._sets(host, blockers):
            if (targets := self._destinations(host, pods)) is not None:
                yield self._fix(host, blockers, pods, targets)

    def _fix(self, host: Host, blockers: list[Blocker], pods: Sequence[Pod], targets: list[str]) -> Fix:
        cluster, steps = self._cluster, []
        resource = next((b.resource for b in blockers if b.resource and b.resource != PODS), None)
        for pod, target in zip(pods, targets, strict=True):
            size = f" ({cluster.units.of(resource, demand(pod).get(resource, 0))})" if resource else ""
            steps.append(f"{pod.path}{size} off {host.name}, to {target}")
        text = "move " + "; and ".join(steps)
        if budgets := _budgets_in_the_way(pods, cluster):
            text += f"; but disruption budget {', '.join(budgets)} does not allow that now"
        moves = [{"namespace": p.namespace, "name": p.name, "to": to} for p, to in zip(pods, targets, strict=True)]
        return Fix("move-pods", text, {"node": host.name, "pods": moves, "disruptionBudgets": budgets})


def move_pods(trial: Trial, blockers: dict[str, list[Blocker]]) -> Fix | None:
    """The first set of moves that no disruption budget forbids, or else the first that one does."""
    hosts = (
        host
        for host in crowded_hosts(trial.cluster, blockers)
        if all(host.when_emptied(name) >= need for name, need in trial.needs.items()) and not host.node.not_ready
    )
    search, forbidden = _Search(trial), None
    for host in islice(hosts, _HOSTS_TRIED):
        for fix in search.fixes(host, blockers[host.name]):
            if not fix.change["disruptionBudgets"]:
                return fix
            forbidden = forbidden or fix
    return forbidden


def preemption(trial: Trial, blockers: dict[str, list[Blocker]]) -> str:
    """Whether the scheduler could make room itself, by removing pods of strictly lower priority."""
    pod, cluster = trial.pod, trial.cluster
    if pod.status.nominated_node_name:
        return f"Preemption has nominated {pod.status.nominated_node_name}; the pod waits for the victims to exit."
    hosts = list(crowded_hosts(cluster, blockers))
    if not hosts:
        return ""
    if pod.spec.priority <= cluster.lowest_priority:
        return "Preemption cannot help: no running pod has a lower priority."
    if pod.spec.preemption_policy == "Never":
        return "Preemption cannot help: the pod's preemptionPolicy is Never."
    for host in hosts:
        victims = [other for other in host.pods if other.spec.priority < pod.spec.priority]
        if victims and all(host.allocatable.get(name, 0) >= need for name, need in trial.needs.items()):
            with trial.changed(victims, -1):
                if trial.allows(host):
                    return f"Preemption could help: evicting pods of lower priority from {host.name} would make room."
    return "Preemption cannot help: evicting every pod of lower priority would not make room."
