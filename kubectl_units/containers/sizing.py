"""From weeks of measured use to a memory request, for each container of each workload."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction

from msgspec import Struct

from kubectl_units.containers import jvm, tidy
from kubectl_units.objects.pod import Container, Pod
from kubectl_units.objects.usage import History
from kubectl_units.quantity import MEMORY, amount

WEEK_HOURS = 7 * 24
# How each controller names its pods. A template hash has a digit or no vowel, unlike a word such as "worker".
_NAMES = (
    (re.compile(r"(.+)-[0-9]+"), ("StatefulSet",)),
    (re.compile(r"(.+)-[a-z0-9]{5}"), ("DaemonSet", "Job", "ReplicaSet", "ReplicationController")),
    (re.compile(r"(.+)-[0-9]+-[a-z0-9]{5}"), ("CronJob", "Job")),
    (re.compile(r"(.+)-(?=[a-z]*[0-9]|[^aeiou-]+-)[a-z0-9]{3,10}-[a-z0-9]{5}"), ("Deployment",)),
)
_GENERATED_PREFIX = 58  # a generated name is cut to this, and five random characters follow


class Suggestion(Struct):
    namespace: str
    workload: str
    container: str
    is_sidecar: bool
    replicas: int
    current: int  # the request; zero if none
    limit: int
    peak: int | None
    hours: int
    suggested: int | None
    note: str

    @property
    def freed(self) -> int:
        return 0 if self.suggested is None else (self.current - self.suggested) * self.replicas


def _owner(namespace: str, name: str, workloads: dict[tuple[str, str], list[Pod]]) -> str | None:
    """The workload of a pod that no longer exists, by its name."""
    for pattern, kinds in _NAMES:
        if found := pattern.fullmatch(name):
            for kind in kinds:
                if (namespace, f"{kind}/{found[1]}") in workloads:
                    return f"{kind}/{found[1]}"
    if len(name) == _GENERATED_PREFIX + 5:
        stem = name[:_GENERATED_PREFIX]
        titles = [
            title
            for home, title in workloads
            if home == namespace
            and len(own := title.partition("/")[2] + "-") > 46
            and stem.startswith(own[: len(stem)])
        ]
        return max(titles, key=len, default=None)
    return None


def _hours(histories: list[History]) -> int:
    """Hours in which at least one replica was measured; replicas that ran side by side count once."""
    covered, reached = 0, 0
    for history in sorted(histories, key=lambda history: history.first):
        covered += max(0, history.last - max(history.first - 3600, reached))
        reached = max(reached, history.last)
    return min(covered // 3600, sum(history.hours for history in histories))


def _decide(pods: list[Pod], container: Container, histories: list[History], margin: Fraction) -> tuple[int, str]:
    wanted = tidy.round_up(max(history.peak for history in histories) * (1 + margin))
    note, level = "", pods[0].spec.resources
    heap = jvm.heap(container, level)
    if heap and heap.size and wanted * 4 < heap.size * 5:
        wanted, note = tidy.round_up(Fraction(heap.size * 5, 4)), "held at the JVM heap plus 25%"
    current = amount(MEMORY, container.resources.requests.get(MEMORY, 0))
    # The figure is also written as the limit, so a kill means that the old limit was already too little.
    if any(pod.oom_killed(container.name) for pod in pods) or any(history.killed for history in histories):
        return max(
            wanted, current, jvm.memory_limit(container, level)
        ), "was killed for memory, so its real peak is unknown"
    if wanted < current and _hours(histories) < WEEK_HOURS:
        return current, "under a week of history, so not lowered"
    if wanted < current and heap and not heap.size:
        return current, "a JVM whose heap size is unknown, so not lowered"
    return wanted, note


def suggest(pods: Iterable[Pod], histories: Iterable[History], margin: Fraction) -> Iterator[Suggestion]:
    workloads: dict[tuple[str, str], list[Pod]] = {}
    owners = {}
    for pod in sorted(pods, key=lambda pod: pod.metadata.creation_timestamp or "", reverse=True):
        workloads.setdefault((pod.namespace, pod.workload), []).append(pod)
        owners[pod.namespace, pod.name] = pod.workload
    measured: dict[tuple[str, str | None, str], list[History]] = {}
    for history in histories:
        owner = owners.get((history.namespace, history.pod)) or _owner(history.namespace, history.pod, workloads)
        measured.setdefault((history.namespace, owner, history.container), []).append(history)
    for (namespace, workload), replicas in sorted(workloads.items()):
        spec = replicas[0].spec
        for container in spec.running_containers:
            found = measured.get((namespace, workload, container.name), [])
            size, note = _decide(replicas, container, found, margin) if found else (None, "Prometheus has no samples")
            yield Suggestion(
                namespace,
                workload,
                container.name,
                container not in spec.containers,
                sum(not pod.finished for pod in replicas),
                amount(MEMORY, container.resources.requests.get(MEMORY, 0)),
                jvm.memory_limit(container, None),
                max((history.peak for history in found), default=None),
                _hours(found),
                size,
                note,
            )
