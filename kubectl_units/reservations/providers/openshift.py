"""OpenShift 4, whose release 4.N runs Kubernetes 1.(N+13)."""

from fractions import Fraction
from math import floor

from kubectl_units.quantity import CPU, DISK, GI, MEMORY, MI
from kubectl_units.reservations import ladder
from kubectl_units.reservations.kubelet import eviction
from kubectl_units.reservations.model import CONTROL_PLANE, Hold, Machine, Profile, Provider, Tier, gib, mib


def _half_up(value: Fraction) -> int:
    return floor(value + Fraction(1, 2))


def _auto_memory(machine: Machine, release: int) -> list[Hold]:
    whole = machine.mem_total // GI
    by_ladder = Fraction(ladder.total(ladder.memory(whole * GI)), GI)
    # The script really does subtract 120 in the top step.
    top = Fraction(772, 100) + Fraction(2, 100) * (whole - 120)
    newer = top if whole > 128 else 1 + Fraction(6, 100) * max(0, whole - 8)
    options = [by_ladder] if release < 21 else [newer, by_ladder] if release == 21 else [newer]
    label = f"systemReserved for {whole} GiB"
    return [Hold((gib(label, _half_up(size) if release >= 12 else size), eviction("100Mi"))) for size in options]


def _auto_cpu(machine: Machine, release: int) -> list[Hold]:
    formulas = [ladder.cpu(machine.cpus)]
    if release >= 17:
        # A version file on the node can pin the older formula.
        millicores = _half_up(Fraction(60 + 12 * (machine.cpus - 1), 10)) * 10
        formulas.insert(0, (Tier("60m, and 12m for each further core", millicores),))
    if release >= 16:
        # The minimum came in mid-2025, as a patch to every branch from 4.16.
        raised = [max(tiers, (Tier("minimum", 500),), key=ladder.total) for tiers in formulas]
        formulas = raised if release >= 20 else raised + formulas
    return [Hold(tiers) for tiers in formulas]


def _profiles(machine: Machine) -> list[Profile]:
    release = machine.version[1] - 13 if machine.version != (0, 0) else 21
    control_plane = machine.label(CONTROL_PLANE) is not None
    threshold = eviction("10%", machine.filesystem)
    disk, older_disk = ([Hold((gib("systemReserved", 1), threshold))], [Hold((threshold,), "no storage reservation")])
    memory = [Hold((gib("systemReserved", 1), eviction("100Mi")))]
    if control_plane and release >= 19:
        memory.append(Hold((mib("systemReserved", 1536), eviction("100Mi")), "two nodes with fencing"))
    static = Profile(
        "static", {CPU: [Hold((Tier("systemReserved", 500),))], MEMORY: memory, DISK: disk + older_disk * (release < 9)}
    )
    auto = Profile(
        "auto-sized",
        {
            CPU: _auto_cpu(machine, release),
            MEMORY: _auto_memory(machine, release),
            DISK: disk + older_disk * (release < 13),
        },
    )
    return [auto, static] if release >= 21 and not control_plane else [static, auto]


PROVIDER = Provider(
    "openshift",
    detect=lambda node: (
        "node.openshift.io/os_id" in node.labels
        or "machineconfiguration.openshift.io/currentConfig" in node.metadata.annotations
        or node.status.node_info.os_image.startswith("Red Hat Enterprise Linux CoreOS")
    ),
    profiles=_profiles,
    labels=(CONTROL_PLANE,),
    max_pods=lambda machine: 250,
    filesystem=lambda machine: (machine.disk or 0) - 576 * MI,
)
