"""Marginal rates, like tax brackets, which most providers took over from GKE."""

from collections.abc import Sequence
from fractions import Fraction
from math import floor

from kubectl_units.quantity import GI, MI, Exact, trimmed
from kubectl_units.reservations.model import Tier

# Each step: where it ends (None for the last), and its rate in hundredths of a percent.
Steps = Sequence[tuple[int | None, int]]
MEMORY_STEPS: Steps = ((4, 2500), (8, 2000), (16, 1000), (128, 600), (None, 200))
CPU_STEPS: Steps = ((1, 600), (2, 100), (4, 50), (None, 25))


def climb(size: Exact, steps: Steps, unit: int, span: str, per: int) -> tuple[Tier, ...]:
    """One tier for each step that `size` reaches. Steps end at multiples of `unit`; labels count in `per`."""
    tiers, start = [], 0
    for end, rate in steps:
        part = (size if end is None else min(size, end * unit)) - start
        if part <= 0:
            break
        label = f"{trimmed(rate, 100)}% of the {'next' if start else 'first'} {trimmed(part, per, 2)} {span}"
        tiers.append(Tier(label.replace(" 1 cores", " core"), Fraction(part * rate, 10000)))
        start = (end or 0) * unit
    return tuple(tiers)


def memory(size: Exact, unit: int = GI) -> tuple[Tier, ...]:
    return climb(size, MEMORY_STEPS, unit, *(("GiB", GI) if unit == GI else ("MiB", MI)))


def cpu(cpus: int, steps: Steps = CPU_STEPS) -> tuple[Tier, ...]:
    return climb(cpus * 1000, steps, 1000, "cores", 1000)


def total(tiers: Sequence[Tier]) -> Exact:
    return sum(tier.amount for tier in tiers)


def truncated(tiers: tuple[Tier, ...], step: int = 1) -> tuple[Tier, ...]:
    """Round the sum down to a multiple of `step`, at the last tier's expense."""
    if not tiers:
        return tiers
    exact = total(tiers)
    return (*tiers[:-1], Tier(tiers[-1].label, tiers[-1].amount - exact + floor(Fraction(exact, step)) * step))


def smaller(first: tuple[Tier, ...], second: tuple[Tier, ...]) -> tuple[Tier, ...]:
    return min(first, second, key=total)
