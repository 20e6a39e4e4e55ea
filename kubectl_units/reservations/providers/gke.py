"""Google Kubernetes Engine."""

import re
from fractions import Fraction
from math import ceil

from kubectl_units.quantity import CPU, DISK, GI, KI, MEMORY, MI
from kubectl_units.reservations import ladder, sizes
from kubectl_units.reservations.kubelet import eviction
from kubectl_units.reservations.model import Hold, Machine, Profile, Provider, Tier, gib, kubelet_version, mib

_PREFIX = "cloud.google.com/gke-"
_STREAMING = _PREFIX + "image-streaming"
_LOCAL_SSD = _PREFIX + "ephemeral-storage-local-ssd"
_MEMORY_LEVEL = _PREFIX + "memory-gb-scaling-level"
_OS = _PREFIX + "os-distribution"

_SHARED_CORE = {"e2-micro": 1024, "e2-small": 2048, "e2-medium": 4096}
_LEGACY_SMALL = {"f1-micro": 614, "g1-small": 1740}
# GiB per vCPU: the usual figures, most likely first. MemTotal picks among them.
_GIB_PER_CPU = {"standard": (4, 3.75, 3.875), "highmem": (8, 6.5, 7.75, 7.875), "highcpu": (1, 0.9, 2, 1.875)}
# Container-Optimized OS leaves this much of a 100 GiB disk, and ext4 keeps 1.56% of each further GiB.
_COS_100, _EXT4_YIELD = 98831908 * KI, Fraction(9844, 10000)
_LOCAL_SSD_SIZE = 375 * GI * 98 // 100


def _stated_memory(machine: Machine) -> list[tuple[int | None, str]]:
    name = machine.instance_type
    found = [size * MI] if (size := {**_SHARED_CORE, **_LEGACY_SMALL}.get(name)) else []
    if custom := re.search(r"custom-(?:[0-9]+|micro|small|medium)-([0-9]{1,9})", name):
        found = [int(custom[1]) * MI]
    elif shape := re.fullmatch(r"\w+-(standard|highmem|highcpu)-([0-9]{1,4})(-.*)?", name):
        found = sorted(round(int(shape[2]) * ratio * 1024) * MI for ratio in _GIB_PER_CPU[shape[1]])
    # The label is the machine's MiB / 1000, rounded down.
    if re.fullmatch("[0-9]{1,6}", level := machine.label(_MEMORY_LEVEL) or ""):
        found = [size for size in found if size // MI // 1000 == int(level)] or found
        found.append(ceil(int(level) * 1000 / 1024) * GI)
    # The kernel always keeps over 1%, which rules out a size that only just exceeds MemTotal.
    return [(size, "") for size in found if size * 99 >= machine.mem_total * 100]


def _is_ubuntu(machine: Machine) -> bool:
    return "ubuntu" in (machine.label(_OS) or machine.os_image).lower()


def _capped_memory(machine: Machine) -> Tier:
    base = 700 if _is_ubuntu(machine) else 500
    return mib(f"15 MiB for each of {machine.max_pods} pods, and {base} MiB", 15 * machine.max_pods + base)


def _memory(machine: Machine, capped: bool) -> list[Hold]:
    streaming = [machine.label(_STREAMING) == "true"] if machine.labels else [False, True]
    holds = []
    for size, inferred in sizes.nominal_memory(machine, _stated_memory(machine)):
        # The documentation says GiB, but the steps are 4000, 8000, 16000 and 128000 MiB.
        steps = ladder.memory(size, 1000 * MI)
        tiers = (mib("flat, up to 1000 MiB", 255),) if size <= 1000 * MI else ladder.truncated(steps, MI)
        if capped:
            tiers = ladder.smaller(tiers, (_capped_memory(machine),))
        for streams in streaming:
            extra = (mib("image streaming", ladder.total(steps) * 4 // 100 // MI),) if streams else ()
            variant = "image streaming" if streams else ""
            holds.append(Hold((*tiers, *extra, eviction("100Mi")), variant, inferred, machine_size=size))
    return holds


def _cpu(machine: Machine, capped: bool) -> list[Hold]:
    dense = (Tier("over 110 pods", 400),) if machine.max_pods > 110 else ()
    shared = Hold((Tier("shared-core machine", 1060), *dense), "shared-core")
    name = machine.instance_type
    if name in _SHARED_CORE or re.match("e2-custom-(micro|small|medium)", name):
        return [shared]
    holds = []
    # H3 has no SMT, and has been seen to reserve as if SMT were switched off.
    for cpus in (machine.cpus, machine.cpus // 2) if name.startswith("h3-") else (machine.cpus,):
        tiers = (*ladder.truncated(ladder.cpu(cpus)), *dense)
        tiers = ladder.smaller(tiers, (Tier("capped", 1000),)) if capped else tiers
        holds.append(Hold(tiers, "" if cpus == machine.cpus else "half the vCPUs"))
    could_share = not name and machine.cpus == 2 and machine.mem_total <= 4 * GI and not machine.nominal_memory
    return [*holds, shared] if could_share else holds


def _boot_disk_tier(size: int) -> Tier:
    options = (
        gib("half of the disk", size // 2),
        gib("6 GiB and 35% of the disk", 6 + size * 35 // 100),
        gib("capped", 100),
    )
    return min(options, key=lambda tier: tier.amount)


def _local_ssd_tier(count: int) -> Tier:
    return gib(f"for {count} local SSD{'s' * (count > 1)}", min(100, 25 + 25 * count))


def _disk(machine: Machine) -> list[Hold]:
    filesystem, threshold = machine.filesystem, eviction("10%", machine.filesystem)
    if machine.local_ssds or machine.label(_LOCAL_SSD) == "true":
        count = machine.local_ssds or max(1, round(Fraction(filesystem, _LOCAL_SSD_SIZE)))
        inferred = "" if machine.local_ssds else "number of local SSDs inferred from storage capacity"
        return [Hold((_local_ssd_tier(count), threshold), "local SSD", inferred)]
    if machine.disk:
        disks, inferred = [machine.disk // GI], ""
    else:
        disks, inferred = (
            [round(100 + (filesystem - _COS_100) / _EXT4_YIELD / GI)],
            "disk size inferred from storage capacity",
        )
        if _is_ubuntu(machine) or machine.windows:
            # Newer Ubuntu images set 1 GiB aside for /boot.
            disks = [round(Fraction(filesystem * 1000, 968 * GI) + boot) for boot in (0, 1)]
    return [Hold((_boot_disk_tier(size), threshold), "", inferred, machine_size=size * GI) for size in disks]


def _profiles(machine: Machine) -> list[Profile]:
    # Pools created on 1.37 or later have the cap; pools that were upgraded to it do not.
    generations = [True, False] if machine.version >= (1, 37) and not machine.windows else [False]
    return [
        Profile(
            "pool created on 1.37 or later" if capped else "",
            {CPU: _cpu(machine, capped), MEMORY: _memory(machine, capped), DISK: _disk(machine)},
        )
        for capped in generations
    ]


def _documented(machine: Machine) -> dict[str, Hold]:
    size, disk = machine.mem_total, machine.filesystem
    memory = (mib("flat, under 1 GiB", 255),) if size < GI else ladder.memory(size)
    cpu = ladder.cpu(machine.cpus)
    if machine.version >= (1, 37):
        memory, cpu = (ladder.smaller(memory, (_capped_memory(machine),)), ladder.smaller(cpu, (Tier("capped", 1000),)))
    system = _local_ssd_tier(machine.local_ssds) if machine.local_ssds else _boot_disk_tier(disk // GI)
    return {
        CPU: Hold(cpu),
        MEMORY: Hold((*memory, eviction("100Mi"))),
        DISK: Hold((system, Tier("eviction threshold (10%)", Fraction(disk, 10), is_eviction=True))),
    }


def _filesystem(machine: Machine) -> int:
    if machine.local_ssds:
        return machine.local_ssds * _LOCAL_SSD_SIZE
    return int(_COS_100 + ((machine.disk or 0) - 100 * GI) * _EXT4_YIELD) // 4096 * 4096


PROVIDER = Provider(
    "gke",
    detect=lambda node: "-gke." in kubelet_version(node) or _PREFIX + "nodepool" in node.labels,
    profiles=_profiles,
    labels=(_STREAMING, _LOCAL_SSD, _MEMORY_LEVEL, _OS),
    unconfirmed=lambda node: node.is_windows or node.name.startswith("gk3-"),  # the latter is Autopilot
    documented=_documented,
    filesystem=_filesystem,
)
