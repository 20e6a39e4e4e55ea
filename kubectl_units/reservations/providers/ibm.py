"""IBM Cloud Kubernetes Service, and Red Hat OpenShift on IBM Cloud, which uses the same tiers."""

import re
from fractions import Fraction

from kubectl_units.quantity import CPU, DISK, GI, MEMORY, MI, PID
from kubectl_units.reservations import ladder, sizes
from kubectl_units.reservations.kubelet import eviction
from kubectl_units.reservations.model import (
    UNCONFIRMED,
    Hold,
    Machine,
    Profile,
    Provider,
    Tier,
    has_label,
    kubelet_version,
    mib,
)

_IAAS = "ibm-cloud.kubernetes.io/iaas-provider"
_DOCUMENTED_CPU: ladder.Steps = ((1, 600), (3, 100), (5, 50), (None, 25))
_PIDS_PER_GIB = 8000


def _pid_shares(pids: int) -> tuple[int, int]:
    """The percentages that are reserved, and that pods may use."""
    return (20, 35) if pids < 200_000 else (10, 40) if pids < 500_000 else (5, 45)


def _pids(machine: Machine) -> Hold:
    pids = machine.pids or (machine.nominal_memory or machine.mem_total) * _PIDS_PER_GIB // GI
    share = _pid_shares(pids)[0]
    inferred = "" if machine.pids else "PID limit estimated at 8,000 a GiB"
    return Hold((Tier(f"{share}% of the PIDs", Fraction(pids * share, 100)),), "", inferred, machine_size=pids)


def _as_documented(machine: Machine, memory: int, disk: int) -> dict[str, Hold]:
    return {
        CPU: Hold(ladder.cpu(machine.cpus, _DOCUMENTED_CPU), "as documented"),
        MEMORY: Hold((*ladder.memory(memory), eviction("100Mi")), "as documented", machine_size=memory),
        DISK: Hold((Tier("10% of the disk", Fraction(disk, 10)),), "as documented"),
        PID: _pids(machine),
    }


def _disk(machine: Machine) -> list[Hold]:
    threshold = eviction("5%", machine.filesystem)
    # Only 100 GB disks have been seen, where 5632Mi is 5.5% of the disk.
    doubt = 0 if 90 * GI < machine.filesystem <= 100 * GI else UNCONFIRMED
    classic = Hold((mib("system", 5632), threshold), "classic", doubt=doubt)
    vpc = Hold((Tier("5.5% of the filesystem", machine.filesystem * 55 // 1000), threshold), "VPC", doubt=doubt)
    holds = {"softlayer": [classic], "g2": [vpc]}.get(machine.label(_IAAS) or "", [classic, vpc])
    return holds if machine.since(21) else [*holds, Hold((threshold,), "before 1.21")]


def _profiles(machine: Machine) -> list[Profile]:
    flavour = re.search(r"\.[0-9]+x([0-9]{1,5})", machine.instance_type)
    nominal = sizes.nominal_memory(machine, [(int(flavour[1]) * GI if flavour else None, "")])[0][0]
    written = _as_documented(machine, nominal, machine.disk or machine.filesystem)
    # Seen on 2 and 4 cores only; larger workers may be a few millicores off.
    cpu = Hold(
        (*ladder.truncated(ladder.cpu(machine.cpus)), Tier("flat", 10)), "as observed", doubt=20 * (machine.cpus > 4)
    )
    observed = (*ladder.truncated(ladder.memory(machine.mem_total), MI), eviction("100Mi"))
    holds = {
        CPU: [cpu, written[CPU]],
        MEMORY: [Hold(observed, "as observed", machine_size=nominal), written[MEMORY]],
        DISK: [*_disk(machine), written[DISK]],
        PID: [written[PID]],
    }
    return [Profile("", holds)]


PROVIDER = Provider(
    "ibm",
    detect=lambda node: "+IKS" in kubelet_version(node) or has_label(node, "ibm-cloud.kubernetes.io/worker-"),
    profiles=_profiles,
    labels=(_IAAS,),
    documented=lambda machine: _as_documented(machine, machine.mem_total, machine.filesystem),
    max_pods=lambda machine: min(250, max(110, 10 * machine.cpus)),
    filesystem=lambda machine: (machine.disk or 0) * 102609848 // (100 * MI) // 4096 * 4096,
    kernel_share=Fraction(3, 100),
    pids_for_pods=lambda pids: pids * _pid_shares(pids)[1] // 100,
)
