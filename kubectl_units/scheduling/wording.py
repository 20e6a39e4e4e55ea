"""The sentences of an explanation: the verdict, and where the room went."""

from collections import Counter
from collections.abc import Iterator

from kubectl_units.accounting import addition
from kubectl_units.accounting.usage import pod_usage
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.usage import PodMetrics
from kubectl_units.quantity import PODS, amounts, plural
from kubectl_units.reservations import causes, check
from kubectl_units.reservations.providers import detect
from kubectl_units.scheduling.filters import Blocker
from kubectl_units.scheduling.state import Host, demand, is_resident
from kubectl_units.scheduling.trial import Trial

Blockers = dict[str, list[Blocker]]

_RULE_WORDS = {
    "NodeUnschedulable": "a cordon",
    "NodeName": "the pod's nodeName",
    "TaintToleration": "a taint",
    "NodeAffinity": "node selection",
    "NodePorts": "a host port",
    "VolumeRestrictions": "a volume in use",
    "NodeVolumeLimits": "the attach limit",
    "VolumeBinding": "volume binding",
    "VolumeZone": "the volume's zone",
    "PodTopologySpread": "topology spread",
    "InterPodAffinity": "pod affinity",
}


def label(blocker: Blocker) -> str:
    if blocker.resource:
        return "pod slots" if blocker.resource == PODS else blocker.resource
    return _RULE_WORDS[blocker.rule]


def lacks_only_resources(found: list[Blocker]) -> bool:
    return bool(found) and all(blocker.resource for blocker in found)


def needs_room(trial: Trial, host: Host, blockers: Blockers) -> str:
    units, short = trial.cluster.units, {b.resource or PODS: b for b in blockers[host.name]}
    if PODS in short:
        slots = short[PODS].detail.removeprefix("pods: ")
        return f"needs a pod slot, and {slots} on {host.name}: smaller requests change nothing"
    needs = " and ".join(units.of(name, trial.needs[name]) for name in short)
    if len(short) > 1:
        gaps = " and ".join(units.of(name, blocker.short or 0) for name, blocker in short.items())
        return f"needs {needs}; the closest node, {host.name}, is {gaps} short"
    ((name, blocker),) = short.items()
    gap, missing = (units.text(name, trial.needs[name] - (blocker.short or 0)), units.text(name, blocker.short or 0))
    lacking = (found for found in blockers.values() if lacks_only_resources(found))
    if all(any(b.resource == name and (b.short or 0) >= (blocker.short or 0) for b in found) for found in lacking):
        return f"needs {needs}; the largest gap is {gap}, on {host.name} ({missing} short)"
    return f"needs {needs}; the closest node, {host.name}, has {gap} free ({missing} short)"


def too_big(trial: Trial, host: Host, resource: str) -> str:
    units, need, left = trial.cluster.units, trial.needs[resource], host.when_emptied(resource)
    if not host.allocatable.get(resource):
        return f"needs {units.of(resource, need)}, and no node that it may use offers any"
    after = " after its DaemonSets" if host.resident_demand.get(resource) else ""
    return (
        f"needs {units.of(resource, need)}, but even an empty {host.name} has {units.text(resource, left)}{after} "
        f"({units.text(resource, need - left)} short): more such nodes will not help"
    )


def barred(blockers: Blockers) -> str:
    name, closest = next(iter(blockers.items()))
    obstacle = next(blocker for blocker in closest if not blocker.resource)
    if all(obstacle in found for found in blockers.values()):
        return f"is barred from every node: {obstacle.detail}"
    counts = Counter(label(next(b for b in found if not b.resource)) for found in blockers.values())
    reasons = ", ".join(f"{count} by {reason}" for reason, count in counts.most_common())
    return f"is barred from every node ({reasons}); on the closest, {name}: {obstacle.detail}"


def _reservation(trial: Trial, host: Host, resource: str) -> Iterator[str]:
    units, capacity, provider = trial.cluster.units, amounts(host.node.status.capacity), detect(host.node)
    if resource not in check.CHECKED or resource not in capacity:
        return
    finding = check.check(host.node, capacity, host.allocatable, provider, None)[resource]
    size = (finding.hold and finding.hold.machine_size) or capacity[resource]
    offered, need = host.allocatable.get(resource, 0), trial.needs[resource]
    if size >= need + host.resident_demand.get(resource, 0) > offered:
        keeper = f"{provider.name} and the system reserve" if provider else "the system reserves"
        yield (
            f"{host.name} looks big enough at {units.text(resource, size)}, but {keeper} "
            f"{units.text(resource, size - offered)} of that: {units.text(resource, offered)} is allocatable."
        )
    if finding.verdict == "drift" and finding.excess > 0:
        enough = ", enough for this pod" * (finding.excess >= need - host.free.get(resource, 0))
        yield f"{host.name} {causes.describe(resource, finding, units)}{enough}: see `nodes {host.name}`."


def _holder(trial: Trial, pod: Pod, resource: str, with_usage: bool) -> str:
    units, catalog = trial.cluster.units, trial.cluster.catalog
    text = f"{pod.path} {units.text(resource, demand(pod)[resource])}"
    if with_usage and catalog.optional(PodMetrics, pod.namespace):
        usage = pod_usage(catalog.get(PodMetrics, pod.name, pod.namespace)) or {}
        if resource in usage:
            idle = "only " * (usage[resource] * 2 < demand(pod)[resource])
            text += f" (uses {idle}{units.text(resource, usage[resource])})"
    return text


def where_room_went(trial: Trial, host: Host, resource: str, blockers: Blockers, with_usage: bool) -> Iterator[str]:
    cluster, units, need = trial.cluster, trial.cluster.units, trial.needs[resource]
    if resource == PODS:
        return
    yield from addition.decider(trial.pod, resource, units)
    too_small = host.when_emptied(resource) < need
    if too_small:
        yield from addition.limit_as_request(trial.pod, resource)
    yield from _reservation(trial, host, resource)
    holders = [pod for pod in host.pods if demand(pod).get(resource) and is_resident(pod) >= too_small]
    holders.sort(key=lambda pod: (-demand(pod)[resource], pod.path))
    if holders:
        total = units.of(resource, sum(demand(pod)[resource] for pod in holders))
        more = f" and {len(holders) - 3} more" * (len(holders) > 3)
        largest = ", ".join(_holder(trial, pod, resource, with_usage) for pod in holders[:3])
        yield f"On {host.name}, {'DaemonSets' if too_small else 'pods'} reserve {total}: {largest}{more}."
    if too_small:
        detailed = (pod for pod in cluster.describe(host.name) if is_resident(pod)) if holders else ()
        if raised := [pod.workload for pod in detailed if addition.defaulted_by_limit_range(pod, resource)]:
            yield f"A LimitRange filled in the {resource} requests of {', '.join(raised)}."
        return
    usable = [cluster.hosts[name] for name, found in blockers.items() if lacks_only_resources(found)]
    gaps = [free for other in usable if (free := other.free.get(resource, 0)) > 0]
    if sum(gaps) >= need > max(gaps):
        total = units.text(resource, sum(gaps))
        yield f"{total} is free over {plural(len(gaps), 'node')}, but no one gap is big enough."


def roomy_but_barred(trial: Trial, blockers: Blockers) -> Iterator[str]:
    """Why the nodes that do have room are of no use."""
    roomy = {name: found for name, found in blockers.items() if not any(blocker.resource for blocker in found)}
    if roomy and trial.named is None:
        name, found = next(iter(roomy.items()))
        others = f" (like {plural(len(roomy) - 1, 'other node')})" * (len(roomy) > 1)
        yield f"{name} has the room, but is ruled out{others}: {found[0].detail}."
