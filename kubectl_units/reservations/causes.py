"""Putting a drift into words, with its likely cause."""

from fractions import Fraction
from math import ceil

from kubectl_units.quantity import CPU, DISK, GI, MEMORY, MI, PODS, Units, manifest
from kubectl_units.reservations.check import TOLERANCE, Finding
from kubectl_units.reservations.model import Hold


def _from_settings(resource: str, expected: Hold, actual: Hold, units: Units) -> str:
    """Compare eviction and reservations apart, and name the settings of whichever differs."""
    causes = []
    for is_eviction, what in ((False, "reservation"), (True, "eviction threshold")):
        should = sum(tier.amount for tier in expected.tiers if tier.is_eviction == is_eviction)
        tiers = [tier for tier in actual.tiers if tier.is_eviction == is_eviction]
        if abs(ceil(sum(tier.amount for tier in tiers) - should)) > TOLERANCE[resource]:
            settings = " + ".join(f"{tier.label} {manifest(resource, ceil(tier.amount))}" for tier in tiers)
            causes.append(f"its kubelet sets {settings or 'no ' + what} in place of {units.text(resource, should)}")
    return "; ".join(causes) or "its kubelet's settings are stock, so a flag or a pending restart is the cause"


def _guess(resource: str, finding: Finding, capacity: int) -> str:
    held, excess = capacity - (finding.expected or 0) + finding.excess, finding.excess
    if resource == PODS:
        return "maxPods is set elsewhere, probably by a flag"
    if held == 0:
        return "it reserves nothing, so the kubelet's settings were probably replaced"
    if resource == CPU and held % 1000 == 0:
        return "whole CPUs are held, which suggests reservedSystemCPUs"
    if resource == MEMORY and held == 100 * MI:
        return "only the default eviction threshold is held, so the reservations were probably dropped"
    tiers = finding.hold.tiers if finding.hold else ()
    if any(tier.is_eviction and abs(ceil(tier.amount) + excess) <= TOLERANCE[resource] for tier in tiers):
        return "that is the eviction threshold, which a custom evictionHard map drops unless it repeats it"
    points = round(Fraction(excess * 100, capacity)) if capacity else 0
    if resource == DISK and points and abs(excess - points * capacity // 100) <= MI and excess % GI:
        return f"that is {abs(points)}% of the filesystem, which suggests another nodefs.available threshold"
    if finding.hold and finding.hold.inferred and resource != CPU and excess % (50 * MI) and excess % (128 * MI):
        return f"probably custom kubelet settings, unless an input is wrong ({finding.hold.inferred})"
    return f"probably a custom {'systemReserved or kubeReserved' if excess > 0 else 'kubeReserved'}"


def cause(resource: str, finding: Finding, capacity: int, actual: Hold | None, units: Units) -> str:
    """`actual` is what the node's own kubelet says that it holds, if it was asked."""
    if actual is not None and finding.hold is not None:
        return _from_settings(resource, finding.hold, actual, units)
    return _guess(resource, finding, capacity)


def describe(resource: str, finding: Finding, units: Units) -> str:
    direction = "more" if finding.excess > 0 else "less"
    return f"holds back {units.of(resource, abs(finding.excess))} {direction} than expected"
