"""Holding a node's real reservation against what a model expects."""

from functools import lru_cache
from math import floor

from msgspec import Struct

from kubectl_units.objects.node import Node
from kubectl_units.objects.usage import KubeletConfiguration
from kubectl_units.quantity import CPU, DISK, MEMORY, MI, PODS, Amounts
from kubectl_units.reservations import kubelet
from kubectl_units.reservations.model import INSTANCE_TYPE, UNCONFIRMED, Hold, Machine, Profile, Provider, version_in

CHECKED = (CPU, MEMORY, DISK)
TOLERANCE = {CPU: 1, MEMORY: 2 * MI, DISK: 2 * MI, PODS: 0}


class Finding(Struct):
    """The verdict on one resource of one node."""

    verdict: str  # match, drift or unknown
    expected: int | None = None  # the allocatable figure
    hold: Hold | None = None
    variant: str = ""
    excess: int = 0  # how much more than expected is held back
    reason: str = ""  # for unknown


def machine_of(node: Node, capacity: Amounts, provider: Provider | None) -> Machine:
    labels, info = node.labels, node.status.node_info
    wanted = INSTANCE_TYPE + provider.labels if provider else ()
    return Machine(
        capacity.get(CPU, 0),
        capacity.get(MEMORY, 0),
        capacity.get(DISK, 0),
        capacity.get(PODS, 0),
        version_in(info.kubelet_version),
        info.os_image,
        node.is_windows,
        tuple([(key, labels[key]) for key in wanted if key in labels]),
    )


def hugepages(capacity: Amounts) -> int:
    return sum(value for name, value in capacity.items() if name.startswith("hugepages-"))


Priced = list[tuple[str, dict[str, list[tuple[int, Hold]]]]]


def _priced(profiles: list[Profile]) -> Priced:
    """Each hold with its total, rounded down because allocatable is rounded up."""
    return [
        (profile.name, {name: [(floor(hold.total), hold) for hold in holds] for name, holds in profile.holds.items()})
        for profile in profiles
    ]


@lru_cache(maxsize=1024)
def _stock(provider: Provider, machine: Machine) -> Priced:
    return _priced(provider.profiles(machine))


def _judge(resource: str, name: str, holds: list[tuple[int, Hold]], usable: int, actual: int, doubt: int) -> Finding:
    fitting = (pair for pair in holds if abs(max(0, usable - pair[0]) - actual) <= TOLERANCE[resource])
    match = next(fitting, None)
    if not match and any(abs(usable - total - actual) <= max(doubt, hold.doubt) for total, hold in holds):
        return Finding("unknown", reason="the rule for such a node is not confirmed, and the node differs from it")
    total, hold = match or holds[0]
    expected = max(0, usable - total)
    variant = f"{name}, {hold.variant}" if name and hold.variant else name or hold.variant
    return Finding("match" if match else "drift", expected, hold, variant, expected - actual)


def check(
    node: Node, capacity: Amounts, allocatable: Amounts, provider: Provider | None, config: KubeletConfiguration | None
) -> dict[str, Finding]:
    """Judge against `config` if there is one. Of a provider's profiles, the one that explains most is taken."""
    machine = machine_of(node, capacity, provider)
    profiles: Priced = []
    reason = "no formula is known for this kind of node" if provider else "the provider is not recognised"
    if machine.cpus <= 0 or machine.mem_total <= 0:
        reason = "the node reports no capacity"
    elif config:
        profiles = _priced([kubelet.profile("the given kubelet configuration", machine, config)])
    elif provider:
        profiles = _stock(provider, machine)
    usable = {name: capacity[name] for name in CHECKED if name in capacity and name in allocatable}
    if MEMORY in usable:
        usable[MEMORY] -= hugepages(capacity)
    best: dict[str, Finding] = {}
    most, doubt = -1, UNCONFIRMED if provider and not config and provider.unconfirmed(node) else 0
    for name, holds in profiles:
        found = {r: _judge(r, name, holds[r], usable[r], allocatable[r], doubt) for r in usable if holds.get(r)}
        matches = [finding.verdict for finding in found.values()].count("match")
        if matches > most:
            best, most = found, matches
    for resource in CHECKED:
        if resource not in best:
            unreported = profiles and resource not in usable
            best[resource] = Finding("unknown", reason="the node does not report it" if unreported else reason)
    # Flags commonly set the pod limit, so a file that is silent about it says nothing.
    if config and profiles and (config.max_pods or config.pods_per_core) and PODS in allocatable:
        slots = kubelet.max_pods(config, machine.cpus)
        excess = slots - allocatable[PODS]
        best[PODS] = Finding("drift" if excess else "match", slots, None, profiles[0][0], excess)
    return best
