"""Required pod affinity and anti-affinity: the pod's own, and that of the pods already there."""

from kubectl_units.objects import selectors
from kubectl_units.objects.catalog import Catalog
from kubectl_units.objects.meta import Labels, LabelSelector
from kubectl_units.objects.pod import AffinityTerm, Pod
from kubectl_units.objects.policy import Namespace
from kubectl_units.scheduling.filters import CountingFilter, Filter
from kubectl_units.scheduling.state import Cluster, Host

RULE = "InterPodAffinity"

Place = tuple[str, str]  # a topology key and its value


class _Term:
    def __init__(self, term: AffinityTerm, owner: Pod, catalog: Catalog) -> None:
        self.key, self._term, self._catalog = term.topology_key, term, catalog
        selector = selectors.with_own_values(term.label_selector, term.match_label_keys, owner.labels)
        self.selector = selectors.with_own_values(selector, term.mismatch_label_keys, owner.labels, "NotIn")
        self._listed = term.namespaces or (() if term.namespace_selector else (owner.namespace,))

    def covers(self, namespace: str) -> bool:
        wanted = self._term.namespace_selector
        if namespace in self._listed or wanted == LabelSelector():
            return True
        found = wanted and self._catalog.get(Namespace, namespace)
        return wanted is not None and selectors.matches(wanted, found.labels if found else {})

    def matches(self, pod: Pod) -> bool:
        return selectors.matches(self.selector, pod.labels) and self.covers(pod.namespace)


class _Affinity(CountingFilter):
    rule = RULE

    def __init__(self, pod: Pod, cluster: Cluster) -> None:
        self._pod, self._catalog = pod, cluster.catalog
        self._wanted = [_Term(term, pod, self._catalog) for term in pod.spec.affinity.pod_affinity.required]
        self._shunned = [_Term(term, pod, self._catalog) for term in pod.spec.affinity.pod_anti_affinity.required]
        self._is_own_company = all(term.matches(pod) for term in self._wanted)
        # The pods behind each place: company that the pod wants, pods that it shuns, pods that shun it.
        self._company: dict[Place, list[str]] = {}
        self._avoided: dict[Place, list[str]] = {}
        self._avoiding: dict[Place, list[str]] = {}
        self._avoiding_keys: set[str] = set()
        self._effects_by_shape: dict[int, tuple[Pod, list[tuple[dict[Place, list[str]], str]]]] = {}

        terms = self._wanted + self._shunned
        namespaces = {name for name in cluster.namespaces if any(term.covers(name) for term in terms)}
        others = list(cluster.pods_like(sorted(namespaces), self._effects))
        for replicas in cluster.repellers(pod.namespace):
            if replicas[0].namespace not in namespaces and self._effects(replicas[0]):
                others += replicas
        for other in others:
            self.update(other, cluster.hosts[other.node], 1)
        self.binds_replicas = bool(self._effects(pod))

    def _effects(self, other: Pod) -> list[tuple[dict[Place, list[str]], str]]:
        """The tables in which a pod counts, each with the topology key that it counts under."""
        if known := self._effects_by_shape.get(id(other.memo)):
            return known[1]
        # A pod is company only if it satisfies all terms; anti-affinity terms act one by one.
        effects = [(self._company, t.key) for t in self._wanted] if all(t.matches(other) for t in self._wanted) else []
        effects += [(self._avoided, term.key) for term in self._shunned if term.matches(other)]
        for term in other.spec.affinity.pod_anti_affinity.required:
            if _Term(term, other, self._catalog).matches(self._pod):
                effects.append((self._avoiding, term.topology_key))
                self._avoiding_keys.add(term.topology_key)
        self._effects_by_shape[id(other.memo)] = (other, effects)
        return effects

    def update(self, other: Pod, host: Host, sign: int) -> None:
        for table, key in self._effects(other):
            if key in host.labels:
                place = (key, host.labels[key])
                if sign > 0:
                    table.setdefault(place, []).append(other.path)
                else:
                    table[place].remove(other.path)
                    if not table[place]:
                        del table[place]

    def _lonely(self, labels: Labels) -> str:
        for term in self._wanted:
            if term.key not in labels:
                return f"no {term.key} label, which the pod's affinity needs"
        # The first of a group that wants its own company may go anywhere.
        if self._company or not self._is_own_company:
            for term in self._wanted:
                if (term.key, labels[term.key]) not in self._company:
                    wanted = selectors.describe(term.selector)
                    return f"affinity: no pod matching {wanted} runs in {term.key}={labels[term.key]}"
        return ""

    def details(self, host: Host) -> list[str]:
        labels = host.labels
        if self._wanted and (lonely := self._lonely(labels)):
            return [lonely]
        for term in self._shunned:
            if term.key in labels and (pods := self._avoided.get((term.key, labels[term.key]))):
                return [f"anti-affinity: {pods[0]} runs in {term.key}={labels[term.key]}"]
        for key in sorted(self._avoiding_keys):
            if key in labels and (pods := self._avoiding.get((key, labels[key]))):
                return [f"the anti-affinity of {pods[0]} keeps it out of {key}={labels[key]}"]
        return []


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    cluster.require_pods()
    return _Affinity(pod, cluster)
