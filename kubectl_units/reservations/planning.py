"""What a node that does not exist yet would offer, and how many pods of one size it would take."""

from math import ceil

from msgspec import Struct
from msgspec.structs import replace

from kubectl_units.errors import UnitsError
from kubectl_units.quantity import CPU, DISK, GI, MEMORY, PID, PODS, Amounts, Exact
from kubectl_units.reservations import sizes
from kubectl_units.reservations.model import Hold, Machine, Provider

LARGEST_DISK_GIB = 65536


class Offer(Struct):
    capacity: Amounts
    holds: dict[str, Hold]
    pids_for_pods: int | None = None

    def reserved(self, resource: str) -> Exact:
        return self.holds[resource].total if resource in self.holds else 0

    def left(self, resource: str) -> Exact:
        if resource == PID and self.pids_for_pods is not None:
            return self.pids_for_pods
        return max(0, self.capacity[resource] - self.reserved(resource))

    @property
    def allocatable(self) -> Amounts:
        return {resource: ceil(self.left(resource)) for resource in self.capacity}

    def room(self, pod: Amounts) -> dict[str, int]:
        """How many such pods each resource allows."""
        return {name: int(self.left(name) // need) for name, need in {**pod, PODS: 1}.items() if need}


def _offer(provider: Provider, machine: Machine, holds: dict[str, Hold]) -> Offer:
    capacity = {CPU: machine.millicores, MEMORY: machine.mem_total, DISK: machine.filesystem, PODS: machine.max_pods}
    if not machine.filesystem:
        del capacity[DISK]
        holds = {name: hold for name, hold in holds.items() if name != DISK}
    pids = machine.pids or (holds[PID].machine_size if PID in holds else None)
    if pids:
        capacity[PID] = pids
    return Offer(capacity, holds, provider.pids_for_pods(pids) if pids and provider.pids_for_pods else None)


def _likeliest(provider: Provider, machine: Machine) -> dict[str, Hold]:
    profiles = provider.profiles(machine)
    if not profiles:
        raise UnitsError(f"{provider.name} publishes no reservation formula: run `nodes` on a real node instead")
    return {resource: holds[0] for resource, holds in profiles[0].holds.items()}


def documented(provider: Provider, machine: Machine) -> Offer:
    """The formula on the advertised sizes."""
    machine = replace(machine, mem_total=machine.nominal_memory, filesystem=machine.disk or 0)
    holds = provider.documented(machine) if provider.documented else _likeliest(provider, machine)
    return _offer(provider, machine, holds)


def predicted(provider: Provider, machine: Machine) -> Offer:
    """The model that `nodes` checks against, on the capacity that such a machine is expected to report."""
    mem_total = sizes.mem_total(machine.nominal_memory or 0, provider.kernel_share)
    filesystem = max(provider.filesystem(machine), 4096) if machine.disk else 0
    machine = replace(machine, mem_total=mem_total, filesystem=filesystem)
    return _offer(provider, machine, _likeliest(provider, machine))


def smallest_disk(provider: Provider, machine: Machine, needed: int) -> int | None:
    """The smallest boot disk, in whole GiB, whose predicted allocatable storage reaches `needed`."""

    def enough(size: int) -> bool:
        return predicted(provider, replace(machine, disk=size * GI, local_ssds=0)).left(DISK) >= needed

    low, high = 1, LARGEST_DISK_GIB
    if not enough(high):
        return None
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle + 1, high)
    # Reservations rise in whole GiB, so a slightly smaller disk can do where its neighbour does not.
    return next(size for size in range(max(1, low - 4), low + 1) if enough(size))
