"""A machine's advertised memory, which a Node does not state, from the MemTotal that it does."""

from collections.abc import Iterable
from fractions import Fraction

from kubectl_units.quantity import GI, MI
from kubectl_units.reservations.model import Machine

# GiB per vCPU across the clouds' machine families.
_RATIOS = (0.5, 0.6, 0.9, 1, 1.7, 1.75, 1.875, 2, 3, 3.5, 3.75, 3.875, 4, 6, 6.5, 7, 7.75, 8, 12, 14, 16)
_KERNEL_IMAGE = 110 * MI


def mem_total(nominal: int, kernel_share: Fraction) -> int:
    """Linux keeps a page table entry for each page (1.6%) and its own image out of MemTotal."""
    return int(nominal * (1 - kernel_share) - min(_KERNEL_IMAGE, nominal // 50)) // 4096 * 4096


def plausible(nominal: int, machine: Machine) -> bool:
    return machine.mem_total <= nominal <= machine.mem_total * 107 // 100 + 300 * MI


def nominal_memory(machine: Machine, stated: Iterable[tuple[int | None, str]] = ()) -> list[tuple[int, str]]:
    """Candidate sizes, likeliest first, each with a note if it was inferred.

    The first of `stated` that agrees with MemTotal settles it.
    """
    if machine.nominal_memory:
        return [(machine.nominal_memory, "")]
    for size, note in stated:
        if size and plausible(size, machine):
            return [(size, note)]
    # Windows reports all of its memory.
    estimate = machine.mem_total if machine.windows else (machine.mem_total + _KERNEL_IMAGE) * 1000 // 984
    # With SMT off, a machine shows half of its vCPUs.
    usual = {round(machine.cpus * smt * ratio * 1024) * MI for ratio in _RATIOS for smt in (1, 2)}
    whole = {(estimate // GI + step) * GI for step in (-1, 0, 1, 2)}

    def nearest(sizes: set[int]) -> list[int]:
        return sorted((size for size in sizes if plausible(size, machine)), key=lambda size: abs(size - estimate))

    best = nearest(usual)[:1]
    if not best or abs(best[0] - estimate) > estimate // 200 + 128 * MI:
        best += [size for size in nearest(whole)[:2] if size not in best]
        best.sort(key=lambda size: abs(size - estimate))
    return [(size, "machine size inferred from memory capacity") for size in best or [estimate // MI * MI]]
