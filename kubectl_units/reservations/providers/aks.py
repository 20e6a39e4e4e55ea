"""Azure Kubernetes Service."""

import re
from fractions import Fraction

from kubectl_units.quantity import CPU, DISK, GI, MEMORY, MI, PID
from kubectl_units.reservations import ladder, sizes
from kubectl_units.reservations.kubelet import eviction
from kubectl_units.reservations.model import UNCONFIRMED, Hold, Machine, Profile, Provider, Tier, gib, mib

_SKU_MEMORY = ("kubernetes.azure.com/sku-memory", "karpenter.azure.com/sku-memory")
_KARPENTER = "karpenter.sh/nodepool"
_CPU_STEPS: ladder.Steps = ((1, 600), (2, 400), (4, 200), (None, 100))


def _cpu(machine: Machine) -> tuple[Tier, ...]:
    # A constrained size such as Standard_E16-4s_v5 reserves for all 16 of its parent's cores.
    parent = re.match(r"Standard_[A-Za-z]+([0-9]{1,4})-[0-9]", machine.instance_type)
    return ladder.cpu(int(parent[1]) if parent else machine.cpus, _CPU_STEPS)


def _sizes(machine: Machine) -> list[tuple[int, str]]:
    values = [value for key in _SKU_MEMORY if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value := machine.label(key) or "")]
    # The label is in MiB on some nodes and in GiB on others.
    return sizes.nominal_memory(machine, [(int(Fraction(v) * unit), "") for v in values for unit in (MI, GI)])


def _by_ladder(size: int) -> tuple[Tier, ...]:
    return ladder.truncated(ladder.memory(size), MI)


def _by_pods(machine: Machine, size: int, each: int, base: int) -> tuple[Tier, ...]:
    per_pod = mib(f"{each} MiB for each of {machine.max_pods} pods, and {base} MiB", each * machine.max_pods + base)
    return ladder.smaller((per_pod,), (mib("capped at 25% of memory", size // MI // 4),))


def _hardened(machine: Machine) -> Profile:
    memory = []
    for size, inferred in _sizes(machine):
        kube = _by_pods(machine, size, 35, max(250, size // MI * 2 // 100))
        threshold = eviction("250Mi" if size <= 8 * GI else "375Mi" if size < 32 * GI else "512Mi")
        for network, extra in (("Azure CNI", 100), ("another network plugin", 0)):
            system = mib("systemReserved", 200 + 100 * (size // (32 * GI)) + extra)
            memory.append(Hold((*kube, system, threshold), network, inferred, machine_size=size))
    cpu = Hold((*_cpu(machine), Tier("systemReserved", 100)))
    disk = Hold((gib("systemReserved", 1), eviction("10%", machine.filesystem)))
    return Profile("node hardening", {CPU: [cpu], MEMORY: memory, DISK: [disk]})


def _windows(machine: Machine) -> Profile:
    doubt = UNCONFIRMED if machine.since(29) else 0
    memory = [
        Hold((*_by_ladder(size), gib("Windows", 2)), "", inferred, doubt, size) for size, inferred in _sizes(machine)
    ]
    return Profile("Windows", {CPU: [Hold(_cpu(machine))], MEMORY: memory, DISK: [Hold(doubt=doubt)]})


def _profiles(machine: Machine) -> list[Profile]:
    if machine.windows:
        return [_windows(machine)]
    current, older = [], []
    for size, inferred in _sizes(machine):
        current.append(Hold((*_by_pods(machine, size, 20, 50), eviction("100Mi")), "from 1.29", inferred, 0, size))
        older.append(Hold((*_by_ladder(size), eviction("750Mi")), "before 1.29", inferred, 0, size))
    memory = current if machine.since(29) else older
    disk = [Hold((eviction("10%", machine.filesystem),))]
    # Early 1.29 pools kept the old values, and Karpenter's nodes still may.
    provisioned = machine.label(_KARPENTER) is not None
    if machine.version in ((1, 29), (0, 0)) or provisioned:
        memory = current + older
    if provisioned:
        disk.append(Hold(variant="no disk threshold"))
    pids = [Hold((Tier("kubeReserved", 1000),))]
    stock = Profile("", {CPU: [Hold(_cpu(machine))], MEMORY: memory, DISK: disk, PID: pids})
    return [stock, _hardened(machine)] if machine.since(29) else [stock]


PROVIDER = Provider(
    "aks",
    detect=lambda node: (
        "kubernetes.azure.com/cluster" in node.labels or "kubernetes.azure.com/agentpool" in node.labels
    ),
    profiles=_profiles,
    labels=(*_SKU_MEMORY, _KARPENTER),
)
