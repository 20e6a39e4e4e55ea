"""Amazon EKS on Amazon Linux 2, Amazon Linux 2023 and Bottlerocket, with or without Karpenter."""

import re
from fractions import Fraction

from kubectl_units.quantity import CPU, DISK, MEMORY, MI
from kubectl_units.reservations import kubelet, ladder
from kubectl_units.reservations.kubelet import eviction
from kubectl_units.reservations.model import Hold, Machine, Profile, Provider, gib, kubelet_version, mib

_COMPUTE_TYPE = "eks.amazonaws.com/compute-type"
# Where burstable instances differ from the rule in `_eni_limit`.
_BURSTABLE = {"nano": 4, "micro": 4, "small": 11, "medium": 17, "large": 35}


def _eni_limit(machine: Machine) -> int:
    """The pods that an instance's network interfaces can address, as on most Nitro families."""
    family, _, size = machine.instance_type.partition(".")
    if re.match("t[0-9]", family) and size in _BURSTABLE:
        return _BURSTABLE[size]
    multiple = re.fullmatch("([0-9]{0,3})xlarge", size)
    # With SMT off, the name shows more vCPUs than the node does.
    cpus = max(machine.cpus, 4 * int(multiple[1] or 1) if multiple else 0)
    return next((pods for most, pods in ((1, 8), (2, 29), (8, 58), (48, 234)) if cpus <= most), 737)


def _memory(machine: Machine) -> list[Hold]:
    counts = {machine.max_pods: "the node's pod limit"}
    if "Bottlerocket" not in machine.os_image:
        # Amazon Linux reserves by the ENI limit, even where maxPods is set to something else.
        by_eni = {_eni_limit(machine): "the instance size's ENI limit"}
        overridden = machine.max_pods in (110, 250) or machine.nominal_memory
        counts = {**by_eni, **counts} if overridden else {**counts, **by_eni}
    holds = [
        Hold(
            (mib(f"11 MiB for each of {pods} pods", 11 * pods), mib("flat", 255), eviction("100Mi")),
            f"by {source}",
            "" if pods == machine.max_pods else "ENI limit inferred from the instance size",
        )
        for pods, source in counts.items()
    ]
    if not machine.since(16):
        tiers = ladder.truncated(ladder.memory(machine.mem_total), MI)
        holds.append(Hold((*tiers, eviction("100Mi")), "image from before April 2020"))
    return holds


def _profiles(machine: Machine) -> list[Profile]:
    if machine.label(_COMPUTE_TYPE) in ("fargate", "auto", "hybrid") or "EKS Auto" in machine.os_image:
        return []
    if machine.windows:
        return [kubelet.profile("Windows", machine)]
    holds = {
        CPU: [Hold(ladder.truncated(ladder.cpu(machine.cpus)))],
        MEMORY: _memory(machine),
        DISK: [Hold((gib("kubeReserved", 1), eviction("10%", machine.filesystem)))],
    }
    return [Profile("", holds)]


def _documented(machine: Machine) -> dict[str, Hold]:
    holds = {name: options[0] for name, options in _profiles(machine)[0].holds.items()}
    return {**holds, MEMORY: next(hold for hold in _memory(machine) if not hold.inferred)}


PROVIDER = Provider(
    "eks",
    detect=lambda node: (
        "-eks-" in kubelet_version(node) or "eks.amazonaws.com/nodegroup" in node.labels or _COMPUTE_TYPE in node.labels
    ),
    profiles=_profiles,
    labels=(_COMPUTE_TYPE,),
    unconfirmed=lambda node: node.is_windows,
    documented=_documented,
    # Managed node groups cap the ENI limit.
    max_pods=lambda machine: min(_eni_limit(machine), 110 if machine.cpus < 30 else 250),
    filesystem=lambda machine: (machine.disk or 0) - 76 * MI,
    kernel_share=Fraction(35, 1000),
)
