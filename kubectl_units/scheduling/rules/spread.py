"""Topology spread: a domain may not get more than maxSkew ahead of the emptiest one."""

from collections import Counter
from collections.abc import Callable

from kubectl_units.objects import selectors
from kubectl_units.objects.meta import LabelSelector
from kubectl_units.objects.pod import Pod, Spread
from kubectl_units.scheduling.filters import CountingFilter, Filter
from kubectl_units.scheduling.rules.node_affinity import is_choosy, selects
from kubectl_units.scheduling.rules.taints import untolerated
from kubectl_units.scheduling.state import Cluster, Host, Topology

RULE = "PodTopologySpread"
_DOMAINS_SHOWN = 6
_EVERYTHING = LabelSelector()


def hard_constraints(pod: Pod) -> list[Spread]:
    return [found for found in pod.spec.topology_spread_constraints if found.when_unsatisfiable == "DoNotSchedule"]


def _eligible(pod: Pod, constraint: Spread, cluster: Cluster) -> Topology:
    """Full, cordoned and (by default) tainted nodes stay eligible, and hold the minimum down."""
    topology = cluster.topology(constraint.topology_key, (found.topology_key for found in hard_constraints(pod)))
    by_labels = constraint.node_affinity_policy == "Honor" and is_choosy(pod)
    by_taints = constraint.node_taints_policy == "Honor"
    if not (by_labels or by_taints):
        return topology
    return Topology.of(
        {
            name: domain
            for name, domain in topology.domain_of.items()
            if (not by_labels or selects(pod, cluster.hosts[name]))
            and not (by_taints and untolerated(pod, cluster.hosts[name].node))
        }
    )


class Domains:
    """The count of matching pods in each domain of one constraint."""

    def __init__(self, pod: Pod, constraint: Spread, cluster: Cluster) -> None:
        self.constraint, self.key, self._pod = constraint, constraint.topology_key, pod
        self._selector = selectors.with_own_values(constraint.label_selector, constraint.match_label_keys, pod.labels)
        self._own = int(selectors.matches(self._selector, pod.labels))
        self._counts_replicas = self._counts(pod)
        self._domain_of, domains = _eligible(pod, constraint, cluster)
        self._count = dict.fromkeys(domains, 0)
        for other in cluster.pods_like([pod.namespace], self._counts):
            if other.node in self._domain_of:
                self._count[self._domain_of[other.node]] += 1
        self._levels = Counter(self._count.values())
        self._lowest = min(self._levels, default=0)
        self._too_few = len(self._count) < constraint.min_domains

    def _counts(self, other: Pod) -> bool:
        return (
            other.namespace == self._pod.namespace
            and not other.terminating
            and self._selector != _EVERYTHING  # upstream counts nothing for an empty selector
            and selectors.matches(self._selector, other.labels)
        )

    def update(self, other: Pod, host: Host, sign: int) -> None:
        domain = self._domain_of.get(host.name)
        if domain is not None and (self._counts_replicas if other.memo is self._pod.memo else self._counts(other)):
            before = self._count[domain]
            self._count[domain] = before + sign
            self._levels[before] -= 1
            self._levels[before + sign] += 1
            if before + sign < self._lowest or not self._levels[self._lowest]:
                self._lowest += sign

    def skew_in(self, domain: str) -> int:
        return self._count.get(domain, 0) + self._own - (0 if self._too_few else self._lowest)

    def skew(self, host: Host) -> int:
        return self.skew_in(host.labels[self.key])

    def evidence(self, host: Host) -> str:
        domain = host.labels[self.key]
        if len(self._count) <= _DOMAINS_SHOWN:
            counts = ", ".join(f"{name} has {count}" for name, count in self._count.items())
        else:
            counts = f"{domain} has {self._count.get(domain, 0)}, the emptiest of {len(self._count)} has {self._lowest}"
        if self._too_few:
            counts += f"; with under {self.constraint.min_domains} domains the minimum is 0"
        return f"skew over {self.key} would be {self.skew(host)}, above maxSkew {self.constraint.max_skew} ({counts})"


class Spreading(CountingFilter):
    rule = RULE

    def __init__(self, pod: Pod, cluster: Cluster) -> None:
        self.domains = [Domains(pod, constraint, cluster) for constraint in hard_constraints(pod)]

    def closes(self, values_of: Callable[[str], set[str]]) -> bool:
        return any(all(d.skew_in(value) > d.constraint.max_skew for value in values_of(d.key)) for d in self.domains)

    def update(self, other: Pod, host: Host, sign: int) -> None:
        for domains in self.domains:
            domains.update(other, host, sign)

    def _broken(self, host: Host) -> Domains | None:
        for domains in self.domains:
            if domains.key not in host.labels or domains.skew(host) > domains.constraint.max_skew:
                return domains
        return None

    def allows(self, host: Host) -> bool:
        return self._broken(host) is None

    def details(self, host: Host) -> list[str]:
        if (broken := self._broken(host)) is None:
            return []
        return [broken.evidence(host) if broken.key in host.labels else f"no {broken.key} label to spread over"]

    def domain(self, host: Host) -> object:
        return tuple(host.labels.get(d.key) for d in self.domains if d.key != "kubernetes.io/hostname")


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    if not hard_constraints(pod):
        return None
    cluster.require_pods()
    return Spreading(pod, cluster)
