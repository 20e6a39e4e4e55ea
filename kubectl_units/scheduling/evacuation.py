"""Whether the pods of drained or lost nodes find a place on the others."""

from collections import deque
from collections.abc import Collection
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from kubectl_units.objects.pod import Pod
from kubectl_units.quantity import CPU, MEMORY, Amounts
from kubectl_units.scheduling.claims import has_claims
from kubectl_units.scheduling.moves import unbound
from kubectl_units.scheduling.rules import spread
from kubectl_units.scheduling.state import Cluster, Host, bound_to, demand, is_resident
from kubectl_units.scheduling.trial import Trial


class Evacuation(Struct):
    displaced: list[Pod]
    stranded: list[Pod]
    unchecked: list[str]


class _Survivors:
    """The remaining nodes, which take pods in turn."""

    def __init__(self, hosts: list[Host]) -> None:
        self._hosts = hosts
        self._domains = cache(lambda key: {host.labels[key] for host in hosts if key in host.labels})
        # Room only shrinks, so a node that lacks it is left out for as long as pods of that size come.
        self._needs: Amounts = {}
        self._roomy: deque[Host] = deque()
        self.taken = 0

    def take(self, trial: Trial) -> Host | None:
        # A lost zone strands its volumes' pods and every spread pod, which shows without asking each node.
        if any(rule.closes(self._domains) for rule in trial.counting):
            return None
        if trial.needs != self._needs:
            self._needs, self._roomy = trial.needs, deque(self._hosts)
            self._roomy.rotate(-self.taken)
        for _ in range(len(self._roomy)):
            host = self._roomy.popleft()
            if host.has_room(trial.needs):
                self._roomy.append(host)
                if trial.allows(host):
                    self.taken += 1
                    return host
        return None


def evacuate(cluster: Cluster, removed: Collection[str]) -> Evacuation:
    """Move the pods of some nodes to the others, by priority and then the largest first.

    The emptied nodes stay in the cluster, as drained or dead ones do, and still hold a spread's minimum down.
    """
    leaving = [pod for name in removed for pod in cluster.hosts[name].pods if not is_resident(pod)]
    for pod in leaving:
        cluster.count(pod, -1)
    displaced = sorted((pod for pod in leaving if not pod.terminating), key=lambda pod: pod.path)
    groups: dict[object, list[Pod]] = {}
    for pod in displaced:
        groups.setdefault(pod.path if has_claims(pod) else id(pod.memo), []).append(pod)
    pending = sorted(
        groups.values(),
        key=lambda pods: (-pods[0].spec.priority, -demand(pods[0]).get(MEMORY, 0), -demand(pods[0]).get(CPU, 0)),
    )
    survivors = _Survivors([host for name, host in cluster.hosts.items() if name not in removed])
    unchecked: dict[str, None] = {}
    hopeful, before = pending, -1
    while survivors.taken > before:
        before = survivors.taken
        for pods in hopeful:
            trial = Trial(unbound(pods[0]), cluster)
            unchecked.update(dict.fromkeys(trial.unchecked))
            while pods and (host := survivors.take(trial)):
                trial.count(bound_to(replace(trial.pod, metadata=pods.pop(0).metadata), host.name), 1)
        # Only affinity and spread can be satisfied by a pod that was placed later.
        hopeful = [
            pods
            for pods in hopeful
            if pods and (pods[0].spec.affinity.pod_affinity.required or spread.hard_constraints(pods[0]))
        ]
    return Evacuation(displaced, [pod for pods in pending for pod in pods], list(unchecked))
