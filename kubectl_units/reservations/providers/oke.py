"""Oracle Container Engine for Kubernetes."""

from fractions import Fraction
from math import ceil

from kubectl_units.quantity import CPU, DISK, GI, MEMORY, MI
from kubectl_units.reservations import kubelet, ladder, sizes
from kubectl_units.reservations.kubelet import eviction
from kubectl_units.reservations.model import UNCONFIRMED, Hold, Machine, Profile, Provider, Tier, has_label, mib


def _reserving(machine: Machine) -> Profile:
    """From Oracle's Karpenter provider. The one node seen rounds otherwise, so rounding is left in doubt."""
    kube = (60, 72, 80, 85, 90)[min(machine.cpus, 5) - 1] + Fraction(5, 2) * max(0, machine.cpus - 5)
    cpu = [Hold((Tier("kubeReserved", ceil(kube)), Tier("systemReserved", 100)), doubt=5)]
    memory = [
        Hold(
            (*ladder.truncated(ladder.memory(size), step), mib("systemReserved", 100), eviction("100Mi")),
            variant,
            inferred,
            UNCONFIRMED,
            size,
        )
        for size, inferred in sizes.nominal_memory(machine)
        for step, variant in ((MI, ""), (GI, "rounded down to whole GiB"))
    ]
    return Profile(
        "with reservations", {CPU: cpu, MEMORY: memory, DISK: [Hold((eviction("10%", machine.filesystem),))]}
    )


def _profiles(machine: Machine) -> list[Profile]:
    # When reservations began is unknown: a 1.26 node had none, and a 1.31 node had them.
    profiles = [_reserving(machine), kubelet.profile("kubelet defaults", machine)]
    return profiles if machine.since(28) else profiles[::-1]


PROVIDER = Provider(
    "oke",
    detect=lambda node: (
        has_label(node, "oke.oraclecloud.com/") or "oci.oraclecloud.com/node-pool-id" in node.metadata.annotations
    ),
    profiles=_profiles,
)
