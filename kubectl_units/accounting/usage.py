"""Live usage set against requests."""

from collections.abc import Iterable
from fractions import Fraction
from math import ceil

from kubectl_units.accounting.requests import as_declared, size_of
from kubectl_units.objects.meta import Quantities
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.usage import PodMetrics
from kubectl_units.quantity import CPU, MEMORY, Amounts, amount, parse

SYSTEM_CRITICAL = 2_000_000_000


def used(parts: Iterable[Quantities]) -> Amounts:
    """CPU comes in nanocores, so it is summed before it is rounded."""
    totals: dict[str, Fraction] = {}
    for part in parts:
        for name, value in part.items():
            totals[name] = totals.get(name, 0) + parse(value)
    return {name: ceil(value * 1000 if name == CPU else value) for name, value in totals.items()}


def pod_usage(metrics: PodMetrics | None, container: str | None = None) -> Amounts | None:
    parts = [c.usage for c in metrics.containers if container in (None, c.name)] if metrics else []
    return used(parts) if parts else None


def eviction_exempt(pod: Pod) -> bool:
    return pod.is_static or pod.spec.priority >= SYSTEM_CRITICAL


def _eviction_request(pod: Pod) -> int:
    """The kubelet's figure comes from the spec, and gains the overhead only if it is not zero."""
    overhead = amount(MEMORY, pod.spec.overhead.get(MEMORY, 0))
    level = pod.spec.resources
    if level is not None and (level.requests or level.limits):
        own = amount(MEMORY, level.requests.get(MEMORY, 0))
    else:
        own = size_of(as_declared(pod)).requests.get(MEMORY, 0) - overhead
    return own + overhead if own else 0


def eviction_rank(pod: Pod, usage: Amounts | None) -> tuple[int, ...]:
    """Sort key for memory eviction, first victim first. The QoS class plays no part in it."""
    if usage is None:
        return (eviction_exempt(pod), 0, pod.spec.priority, 0)
    excess = usage.get(MEMORY, 0) - _eviction_request(pod)
    return (eviction_exempt(pod), 1 if excess > 0 else 2, pod.spec.priority, -excess)
