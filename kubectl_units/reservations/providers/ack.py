"""Alibaba Cloud Container Service for Kubernetes."""

from fractions import Fraction

from kubectl_units.quantity import CPU, DISK, MEMORY, MI, PID
from kubectl_units.reservations import ladder
from kubectl_units.reservations.kubelet import eviction
from kubectl_units.reservations.model import Hold, Machine, Profile, Provider, Tier, kubelet_version, mib

_OLDER_CPU: ladder.Steps = ((64, 250), (128, 125), (None, 50))


def _profile(machine: Machine, current: bool) -> Profile:
    if current:
        cpu = ladder.cpu(machine.cpus)
        per_pod = mib(f"11 MiB for each of {machine.max_pods} pods, and 255 MiB", 11 * machine.max_pods + 255)
        memory = ladder.smaller((per_pod,), (Tier("capped at 25% of memory", machine.mem_total // 4),))
    else:
        cpu = ladder.cpu(max(4, machine.cpus), _OLDER_CPU)
        # Half goes to kubeReserved and half to systemReserved, each in whole MiB.
        memory = ladder.truncated(ladder.memory(machine.mem_total), 2 * MI)
    holds = {
        CPU: [Hold(ladder.truncated(cpu))],
        MEMORY: [Hold((*memory, eviction("300Mi")))],
        DISK: [Hold((eviction("10%", machine.filesystem),))],
        PID: [Hold((Tier("kubeReserved", 1000), Tier("systemReserved", 1000)))],
    }
    return Profile("from 1.28" if current else "before 1.28", holds)


def _profiles(machine: Machine) -> list[Profile]:
    """A node keeps its old values until it is reconfigured."""
    return [_profile(machine, current) for current in ((True, False) if machine.since(28) else (False,))]


def _documented(machine: Machine) -> dict[str, Hold]:
    """The reservation page leaves the memory eviction threshold out."""
    holds = {name: options[0] for name, options in _profiles(machine)[0].holds.items()}
    return {**holds, MEMORY: Hold(holds[MEMORY].tiers[:-1])}


PROVIDER = Provider(
    "ack",
    detect=lambda node: (
        "-aliyun." in kubelet_version(node)
        or "ack.aliyun.com" in node.labels
        or "alibabacloud.com/nodepool-id" in node.labels
    ),
    profiles=_profiles,
    unconfirmed=lambda node: node.is_windows,
    documented=_documented,
    kernel_share=Fraction(35, 1000),
)
