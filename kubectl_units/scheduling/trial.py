"""Running every rule for one pod, on the cluster as it is or with a change applied."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kubectl_units.errors import Unavailable
from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.filters import Blocker, CountingFilter, Filter
from kubectl_units.scheduling.rules import RULES, node_affinity, resources
from kubectl_units.scheduling.state import Cluster, Host, bound_to, demand

_ORDER = {rule: position for position, rule in enumerate(RULES)}


class Trial:
    def __init__(self, pod: Pod, cluster: Cluster) -> None:
        self.pod, self.cluster, self.needs = pod, cluster, demand(pod)
        self.filters: list[Filter] = []
        skipped: dict[str, list[str]] = {}
        if cluster.pods_unknown:
            # The rule still runs, against empty nodes: that can show a pod too big, but never that it fits.
            skipped[str(cluster.pods_unknown)] = [resources.RULE]
        for rule, prepare in RULES.items():
            try:
                if prepared := prepare(pod, cluster):
                    self.filters.append(prepared)
            except Unavailable as error:
                skipped.setdefault(str(error), []).append(rule)
        self.unchecked = [f"{', '.join(rules)}: {reason}" for reason, rules in skipped.items()]
        if pod.spec.scheduler_name not in ("", "default-scheduler"):
            self.unchecked.append(f'the rules of scheduler "{pod.spec.scheduler_name}" are not modelled')
        self.counting = [found for found in self.filters if isinstance(found, CountingFilter)]
        self.named = node_affinity.named_nodes(pod)

    def count(self, other: Pod, sign: int) -> None:
        """Add a bound pod to the cluster, or take it away. Other trials do not see the change."""
        self.cluster.count(other, sign)
        for found in self.counting:
            found.update(other, self.cluster.hosts[other.node], sign)

    @contextmanager
    def changed(self, pods: Sequence[Pod], sign: int) -> Iterator[None]:
        for other in pods:
            self.count(other, sign)
        try:
            yield
        finally:
            for other in pods:
                self.count(other, -sign)

    def nominees(self, host: Host) -> list[Pod]:
        """Pods that preemption has promised this node, and that ours may not push ahead of."""
        return [
            bound_to(other, host.name)
            for other in host.nominated
            if other.spec.priority >= self.pod.spec.priority and other.path != self.pod.path
        ]

    def blockers(self, host: Host) -> list[Blocker]:
        if self.named is not None and host.name not in self.named:
            return [Blocker(node_affinity.RULE, f"the pod is pinned to {', '.join(sorted(self.named)) or 'no node'}")]
        found = [blocker for rule in self.filters for blocker in rule.blockers(host)]
        if host.nominated and (nominees := self.nominees(host)):
            # The filters must pass both with and without them, as they may never arrive.
            with self.changed(nominees, 1):
                crowded = [blocker for rule in self.filters for blocker in rule.blockers(host)]
            for blocker in crowded:
                if blocker not in found:
                    blocker.detail += f" (counting {', '.join(other.path for other in nominees)}, nominated here)"
            rules = {blocker.rule for blocker in crowded}
            found = sorted(crowded + [b for b in found if b.rule not in rules], key=lambda b: _ORDER[b.rule])
        return found

    def allows(self, host: Host) -> bool:
        """The same answer as `blockers` gives, without the cost of wording it."""
        if host.nominated or self.named is not None:
            return host.has_room(self.needs) and not self.blockers(host)
        return all(rule.allows(host) for rule in self.filters)
