"""How many more replicas fit."""

from collections import Counter
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.claims import has_claims
from kubectl_units.scheduling.filters import CountingFilter
from kubectl_units.scheduling.rules import node_affinity, resources
from kubectl_units.scheduling.state import Cluster, Host
from kubectl_units.scheduling.trial import Trial

QUOTA = "ResourceQuota"
REMOVED = "removed"


class Share(Struct):
    """One node's part."""

    replicas: int
    limited_by: str  # a resource, or a rule's name
    detail: str = ""


class Packing(Struct):
    shares: dict[str, Share]
    unchecked: list[str]

    @property
    def replicas(self) -> int:
        return sum(share.replicas for share in self.shares.values())


def _upper_bound(trial: Trial, host: Host) -> Share:
    """What resources allow, on a node that no fixed rule bars."""
    for rule in trial.filters:
        if rule.rule != resources.RULE and not isinstance(rule, CountingFilter) and not rule.allows(host):
            return Share(0, rule.rule, rule.details(host)[0])
    room, resource = min((max(0, host.free.get(name, 0)) // need, name) for name, need in trial.needs.items())
    if trial.pod.owner_kind == "DaemonSet":
        runs_one = any(other.workload == trial.pod.workload for other in host.pods)
        if room > 1 - runs_one:
            return Share(1 - runs_one, node_affinity.RULE, "a DaemonSet runs one pod on a node")
    return Share(room, resource)


def _interleaved(trial: Trial, hosts: list[Host]) -> list[Host]:
    """Take turns among spread domains, so that one sweep can place a replica on nearly every node."""
    turns: Counter[object] = Counter()

    def turn(host: Host) -> int:
        domain = tuple(rule.domain(host) for rule in trial.counting)
        turns[domain] += 1
        return turns[domain]

    return sorted(hosts, key=turn)


def _sweep(trial: Trial, rules: list[CountingFilter], room: dict[str, int], most: int) -> Counter[str]:
    """Place replicas one at a time, since each changes what the counting rules allow the next."""
    pod, placed, total = trial.pod, Counter[str](), 0
    hosts = sorted((trial.cluster.hosts[name] for name in room), key=lambda host: -room[host.name])
    hosts, progress = _interleaved(trial, hosts), True
    while progress:
        hosts, progress = [host for host in hosts if placed[host.name] < room[host.name]], False
        for host in hosts:
            if total == most:
                return placed
            for rule in rules:
                if not rule.allows(host):
                    break
            else:
                # Claims made from a template are told apart by their pod's name.
                named = (
                    replace(pod, metadata=replace(pod.metadata, name=f"{pod.name}-{total}")) if has_claims(pod) else pod
                )
                for rule in rules:
                    rule.update(named, host, 1)
                placed[host.name] += 1
                total += 1
                progress = True
    return placed


def pack(pod: Pod, cluster: Cluster, *, quota: int | None = None, removed: Collection[str] = ()) -> Packing:
    """Fill the cluster with replicas of a pod, up to what the quota admits."""
    trial = Trial(pod, cluster)
    nominees = [other for host in cluster.hosts.values() if host.nominated for other in trial.nominees(host)]
    with trial.changed(nominees, 1):
        shares = {
            name: Share(0, REMOVED) if name in removed else _upper_bound(trial, host)
            for name, host in cluster.hosts.items()
        }
        rules = [rule for rule in trial.counting if rule.binds_replicas]
        for name, share in shares.items():
            if fixed := next((r for r in trial.counting if r not in rules and not r.allows(cluster.hosts[name])), None):
                shares[name] = Share(0, fixed.rule, fixed.details(cluster.hosts[name])[0]) if share.replicas else share
        room = {name: share.replicas for name, share in shares.items()}
        most = sum(room.values()) if quota is None else quota
        placed = _sweep(trial, rules, room, most) if rules or most < sum(room.values()) else room
        for name, host in cluster.hosts.items():
            if placed[name] < room[name]:
                rule = next((rule for rule in rules if not rule.allows(host)), None)
                shares[name] = (
                    Share(placed[name], rule.rule, rule.details(host)[0]) if rule else Share(placed[name], QUOTA)
                )
    return Packing(shares, trial.unchecked)
