"""The kubelet's own arithmetic: allocatable = capacity - kubeReserved - systemReserved - hard eviction."""

import re
import struct

from kubectl_units.objects.usage import KubeletConfiguration
from kubectl_units.quantity import CPU, DISK, MEMORY, PID, Exact, InvalidQuantity, Quantity, amount, parse
from kubectl_units.reservations.model import Hold, Machine, Profile, Tier

_SIGNALS = {MEMORY: "memory.available", DISK: "nodefs.available"}


def _float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def threshold(value: Quantity, capacity: int) -> int:
    """Percentages pass through float32 upstream, which shows in the last digits of allocatable."""
    text = str(value).strip()
    if not text.endswith("%"):
        return amount(MEMORY, text)
    if not re.fullmatch(r"[0-9]{0,3}\.?[0-9]+%", text) or float(text[:-1]) > 100:
        raise InvalidQuantity(f'"{text}" is not a percentage from 0% to 100%')
    if text in ("0%", "100%"):  # exactly these spellings switch a signal off
        return 0
    return int(min(capacity, 2**63) * _float32(_float32(float(text[:-1])) / 100))


def eviction(value: Quantity, capacity: int = 0) -> Tier:
    return Tier(f"eviction threshold ({value})", threshold(value, capacity), is_eviction=True)


def _cpu_count(cpu_set: str) -> int:
    cpus: set[int] = set()
    for piece in cpu_set.split(","):
        if not (found := re.fullmatch(r"\s*([0-9]{1,4})(?:-([0-9]{1,4}))?\s*", piece)):
            raise InvalidQuantity(f'reservedSystemCPUs "{cpu_set}" is not a list of CPUs such as 0-1,4')
        cpus.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return len(cpus)


def _exact(resource: str, value: Quantity) -> Exact:
    """A reservation such as 0.3Gi is subtracted with its fraction of a byte."""
    return parse(value) * (1000 if resource == CPU else 1)


def holds(config: KubeletConfiguration, machine: Machine) -> dict[str, Hold]:
    defaults: dict[str, Quantity] = {
        "memory.available": "500Mi" if machine.windows else "100Mi",
        "nodefs.available": "10%",
    }
    # Naming any signal drops the defaults of all the others.
    signals = defaults if config.eviction_hard is None else config.eviction_hard
    if config.merge_default_eviction_settings:
        signals = {**defaults, **signals}
    result = {}
    for resource, capacity in ((CPU, 0), (MEMORY, machine.mem_total), (DISK, machine.filesystem), (PID, 0)):
        settings = (("kubeReserved", config.kube_reserved), ("systemReserved", config.system_reserved))
        tiers = [Tier(name, _exact(resource, values[resource])) for name, values in settings if resource in values]
        if resource == CPU and config.reserved_system_cpus:
            cpus = config.reserved_system_cpus
            tiers = [Tier(f"reservedSystemCPUs ({cpus})", 1000 * _cpu_count(cpus))]
        if resource in _SIGNALS and _SIGNALS[resource] in signals:
            tiers.append(eviction(signals[_SIGNALS[resource]], capacity))
        if tiers or resource != PID:
            result[resource] = Hold(tuple(tiers))
    return result


def profile(name: str, machine: Machine, config: KubeletConfiguration | None = None) -> Profile:
    """The profile of one configuration; without one, of the kubelet's defaults."""
    return Profile(name, {key: [hold] for key, hold in holds(config or KubeletConfiguration(), machine).items()})


def max_pods(config: KubeletConfiguration, cpus: int) -> int:
    limit = config.max_pods or 110
    return min(limit, cpus * config.pods_per_core) if config.pods_per_core > 0 else limit
