"""The node selector and the required node affinity must both hold."""

from kubectl_units.objects import selectors
from kubectl_units.objects.meta import Labels
from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.filters import Filter
from kubectl_units.scheduling.state import Cluster, Host

RULE = "NodeAffinity"


def is_choosy(pod: Pod) -> bool:
    return bool(pod.spec.node_selector or pod.spec.affinity.node_affinity.required)


def selects(pod: Pod, host: Host) -> bool:
    spec = pod.spec
    return spec.node_selector.items() <= host.labels.items() and selectors.node_matches(
        spec.affinity.node_affinity.required, host.labels, host.name
    )


def named_nodes(pod: Pod) -> set[str] | None:
    """When every term names its nodes, as a DaemonSet's pods do, the scheduler looks at no others."""
    required = pod.spec.affinity.node_affinity.required
    if required is None or not required.node_selector_terms:
        return None
    names: set[str] = set()
    for term in required.node_selector_terms:
        lists = [set(f.values) for f in term.match_fields if (f.key, f.operator) == ("metadata.name", "In")]
        if not lists:
            return None
        names |= set.intersection(*lists)
    return names


def labels_seen(keys: list[str], labels: Labels) -> str:
    return ", ".join(f"{key}={labels[key]}" if key in labels else f"no {key}" for key in dict.fromkeys(keys))


class _Affinity(Filter):
    rule = RULE

    def __init__(self, pod: Pod) -> None:
        self._pod = pod

    def details(self, host: Host) -> list[str]:
        if selects(self._pod, host):
            return []
        spec, labels = self._pod.spec, host.labels
        keys = [key for key, value in spec.node_selector.items() if labels.get(key) != value]
        wants = [f"{key}={spec.node_selector[key]}" for key in keys]
        required = spec.affinity.node_affinity.required
        if required and not selectors.node_matches(required, labels, host.name):
            wants.append(selectors.describe_nodes(required))
            terms = required.node_selector_terms
            keys += [r.key for term in terms for r in term.match_expressions if not selectors.holds(r, labels)]
        return [
            f"the pod selects {' and '.join(wants)}" + (f", but it has {labels_seen(keys, labels)}" if keys else "")
        ]


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    return _Affinity(pod) if is_choosy(pod) else None
