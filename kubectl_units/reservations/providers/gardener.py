"""Gardener."""

from kubectl_units.quantity import CPU, DISK, GI, MEMORY, PID
from kubectl_units.reservations import ladder, sizes
from kubectl_units.reservations.kubelet import eviction
from kubectl_units.reservations.model import Hold, Machine, Profile, Provider, Tier, gib, mib


def _profiles(machine: Machine) -> list[Profile]:
    shared = {DISK: [Hold((eviction("5%", machine.filesystem),))], PID: [Hold((Tier("kubeReserved", 20_000),))]}
    fixed = {CPU: [Hold((Tier("kubeReserved", 80),))], MEMORY: [Hold((gib("kubeReserved", 1), eviction("100Mi")))]}
    memory = []
    for size, inferred in sizes.nominal_memory(machine):
        tiers = (mib("flat, under 1 GiB", 255),) if size < GI else ladder.truncated(ladder.memory(size))
        memory.append(Hold((*tiers, eviction("100Mi")), "", inferred, machine_size=size))
    by_size = {CPU: [Hold(ladder.truncated(ladder.cpu(machine.cpus)))], MEMORY: memory}
    return [Profile("default", {**fixed, **shared}), Profile("sized by machine", {**by_size, **shared})]


PROVIDER = Provider("gardener", lambda node: "worker.gardener.cloud/pool" in node.labels, _profiles)
