"""What a namespace's ResourceQuotas charge a new pod, and how many such pods they admit."""

from collections.abc import Iterable

from msgspec import Struct

from kubectl_units.accounting.requests import size_of
from kubectl_units.objects.meta import Requirement
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.policy import ResourceQuota, ScopeRequirement
from kubectl_units.objects.selectors import holds
from kubectl_units.quantity import CPU, DISK, MEMORY, PODS, Units, amount


class Charge(Struct):
    quota: str
    key: str  # such as limits.cpu
    hard: int
    used: int
    needed: int
    unspecified: tuple[str, ...] = ()  # containers that must set this figure and do not

    @property
    def room(self) -> int:
        return 0 if self.unspecified else max(0, self.hard - self.used) // self.needed

    def describe(self, units: Units) -> str:
        if self.unspecified:
            return f'quota "{self.quota}" demands {self.key} of {", ".join(self.unspecified)}, which is not set'
        needed, left, hard, used = (
            units.text(resource_of(self.key), value)
            for value in (self.needed, self.hard - self.used, self.hard, self.used)
        )
        return (
            f'the pod is charged {needed} of {self.key}, and quota "{self.quota}" has {left} left '
            f"(hard {hard}, used {used})"
        )


def resource_of(key: str) -> str:
    return key.removeprefix("requests.").removeprefix("limits.").removeprefix("count/")


def _in_scope(scope: ScopeRequirement, pod: Pod) -> bool:
    if scope.scope_name == "PriorityClass":
        labels = {"class": name} if (name := pod.spec.priority_class_name) else {}
        return holds(Requirement("class", scope.operator, scope.values), labels)
    terms = pod.spec.affinity.pod_affinity.required + pod.spec.affinity.pod_anti_affinity.required
    best_effort, has_deadline = size_of(pod).qos == "BestEffort", pod.spec.active_deadline_seconds > 0
    return {
        "BestEffort": best_effort,
        "NotBestEffort": not best_effort,
        "Terminating": has_deadline,
        "NotTerminating": not has_deadline,
        "CrossNamespacePodAffinity": any(t.namespaces or t.namespace_selector is not None for t in terms),
    }.get(scope.scope_name, False)


def _needed(key: str, pod: Pod) -> int:
    resource, size = resource_of(key), size_of(pod)
    if resource == PODS:
        return 1
    if key.startswith("limits."):
        return size.limits.get(resource, 0) if resource in (CPU, MEMORY, DISK) else 0
    bare_allowed = resource in (CPU, MEMORY, DISK) or resource.startswith("hugepages-")
    return size.requests.get(resource, 0) if bare_allowed or key.startswith("requests.") else 0


def _unspecified(key: str, pod: Pod) -> tuple[str, ...]:
    resource, level = resource_of(key), pod.spec.resources
    if resource not in (CPU, MEMORY) or (level and (level.requests or level.limits)):
        return ()
    side = "limits" if key.startswith("limits.") else "requests"
    return tuple(c.name for c in pod.spec.all_containers if resource not in getattr(c.resources, side))


def charges(pod: Pod, quotas: Iterable[ResourceQuota]) -> list[Charge]:
    """Every figure that this pod counts against, the tightest first."""
    found = []
    for quota in quotas:
        scopes = (*map(ScopeRequirement, quota.spec.scopes), *quota.spec.scope_selector.match_expressions)
        if not all(_in_scope(scope, pod) for scope in scopes):
            continue
        for key, hard in (quota.status.hard or quota.spec.hard).items():
            needed, unspecified, resource = _needed(key, pod), _unspecified(key, pod), resource_of(key)
            if needed or unspecified:
                used = amount(resource, quota.status.used.get(key, 0))
                found.append(Charge(quota.name, key, amount(resource, hard), used, needed, unspecified))
    return sorted(found, key=lambda charge: (charge.room, charge.quota, charge.key))
