"""The shape of a filter rule."""

from collections.abc import Callable
from typing import ClassVar

from msgspec import Struct

from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.state import Host


class Blocker(Struct, omit_defaults=True):
    rule: str  # the upstream plugin's name
    detail: str
    resource: str | None = None
    short: int | None = None


class Filter:
    """One rule, prepared for one pod. A rule's module offers `prepare(pod, cluster)`, which returns one of
    these, or None if the rule has nothing to check, and raises `Unavailable` if it cannot be checked."""

    rule: ClassVar[str]

    def details(self, host: Host) -> list[str]:
        """Each reason for which the pod may not run there, with its evidence."""
        raise NotImplementedError

    def blockers(self, host: Host) -> list[Blocker]:
        return [Blocker(self.rule, detail) for detail in self.details(host)]

    def allows(self, host: Host) -> bool:
        return not self.details(host)

    def closes(self, values_of: Callable[[str], set[str]]) -> bool:
        """True if the values that some nodes have for each label are enough to rule them all out."""
        return False


class CountingFilter(Filter):
    """A rule whose answer changes as pods come and go."""

    # False where the pod's own replicas cannot change the answer, which lets packing skip the rule.
    binds_replicas = True

    def update(self, other: Pod, host: Host, sign: int) -> None:
        """Account for a pod added to the host (1) or taken off it (-1)."""
        raise NotImplementedError

    def domain(self, host: Host) -> object:
        """Hosts with equal domains are affected alike by a pod elsewhere."""
        return None
