"""Finding the mistakes in a pod's resource figures."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from kubectl_units.accounting import injection
from kubectl_units.containers import jvm, quantity_rules, tidy
from kubectl_units.objects.meta import Quantities, Resources
from kubectl_units.objects.pod import Container, Pod, per_shape
from kubectl_units.objects.storage import PersistentVolumeClaim
from kubectl_units.quantity import CPU, DISK, MEMORY, MI, Units, amount, manifest, milli

SEVERITIES = ("error", "warning", "info")
RULES = {
    "unreadable": "error",
    "invalid-quantity": "error",
    "milli-bytes": "error",
    "request-above-limit": "error",
    "heap-above-limit": "error",
    "invalid-heap-flag": "error",
    "decimal-suffix": "warning",
    "missing-suffix": "warning",
    "heap-headroom": "warning",
    "no-requests": "warning",
    "oom-killed": "warning",
    "request-below-limit": "info",
    "untidy-size": "info",
    "fractional-bytes": "info",
    "jvm-default-heap": "info",
    "gcsfuse-default": "info",
}

Path = tuple[str | int, ...]
_UNITS = Units()
_NO_FIGURE = ("invalid-quantity", "milli-bytes", "missing-suffix")


class Finding(Struct, frozen=True):
    rule: str
    message: str
    fix: str | None
    path: Path = ()  # from the pod spec to the value at fault
    container: str | None = None


class _Subject(Struct):
    """A container, without the figures that are already reported as meaningless."""

    pod: Pod
    container: Container
    level: Resources | None
    complete: bool  # whether every figure survived
    heap: jvm.Heap | None

    @property
    def limit(self) -> int:
        return jvm.memory_limit(self.container, self.level)


def _mi(size: int) -> str:
    return manifest(MEMORY, size) if size % MI == 0 else _UNITS.text(MEMORY, size)


def _written(title: str, resource: str, value: object, path: Path) -> Iterator[Finding]:
    if verdict := quantity_rules.judge(resource, str(value)):
        yield Finding(verdict.rule, f"{title} {str(value)[:60]} {verdict.message}", verdict.fix, path)


def _sound(resources: Resources) -> Resources:
    def kept(side: Quantities) -> Quantities:
        verdicts = {name: quantity_rules.judge(name, str(value)) for name, value in side.items()}
        return {name: side[name] for name, found in verdicts.items() if not found or found.rule not in _NO_FIGURE}

    return Resources(kept(resources.limits), kept(resources.requests))


def _dropped_milli(sound: Resources, side: str) -> Iterator[Finding]:
    """Whole cores by the hundred are a slip, unless the memory beside them is of such a machine too."""
    written = getattr(sound, side).get(CPU, 0)
    cores, rest = divmod(milli(written), 1000)
    memory = max(amount(MEMORY, values.get(MEMORY, 0)) for values in (sound.requests, sound.limits))
    if not rest and (cores >= 500 or (cores >= (50 if memory else 100) and memory < cores * 256 * MI)):
        message = f"cpu {side[:-1]} {written} is {cores:,} whole cores. Did you mean {cores}m?"
        yield Finding("missing-suffix", message, f"{cores}m", ("resources", side, CPU))


def _figures(resources: Resources, sound: Resources) -> Iterator[Finding]:
    for side, values in (("requests", resources.requests), ("limits", resources.limits)):
        for name, value in values.items():
            if side == "limits" and resources.requests.get(name) == value:
                continue
            both = side == "requests" and resources.limits.get(name) == value
            title = f"{name} {'request and limit' if both else side[:-1]}"
            yield from _written(title, name, value, ("resources", side, name))
        if side == "requests" or sound.limits.get(CPU) != sound.requests.get(CPU):
            yield from _dropped_milli(sound, side)
    for name, request in sound.requests.items():
        limit, path = sound.limits.get(name, request), ("resources", "requests", name)
        if milli(request) > milli(limit):
            yield Finding(
                "request-above-limit", f"{name} request {request} is above its limit of {limit}", str(limit), path
            )
        elif name == MEMORY and milli(request) < milli(limit):
            message = (
                f"memory request {request} is below its limit of {limit}; using more than the request risks eviction"
            )
            yield Finding("request-below-limit", message, str(limit), path)


def _no_requests(subject: _Subject) -> Iterator[Finding]:
    holders = (subject.container.resources, subject.level or Resources())
    sets_any = any(milli(side.get(n, 0)) for r in holders for side in (r.requests, r.limits) for n in (CPU, MEMORY))
    # An init container that asks for nothing runs in the room that the others reserve.
    if subject.complete and not sets_any and subject.container in subject.pod.spec.running_containers:
        yield Finding("no-requests", "requests no cpu or memory, so it is scheduled as if it were free", None)


def _heap(subject: _Subject) -> Iterator[Finding]:
    heap, limit, path = subject.heap, subject.limit, ("resources", "limits", MEMORY)
    if heap and heap.invalid:
        meant = amount(MEMORY, quantity_rules.respelt(MEMORY, re.sub("^[^0-9.]*", "", heap.invalid)) or 0)
        fix = re.sub("[0-9.].*", f"{meant // MI}m", heap.invalid) if meant >= MI else None
        yield Finding("invalid-heap-flag", f"{heap.invalid} stops the JVM: it takes whole k, m or g", fix)
    if not heap or not heap.size or not limit:
        return
    enough = manifest(MEMORY, tidy.round_up(heap.size * 5 // 4))
    origin = heap.source + f" in {heap.assumed}, if the start script passes that on" * bool(heap.assumed)
    title = f"the JVM heap of {_mi(heap.size)} ({origin})"
    if not heap.source:
        message = f"the JVM is left at its default heap: {_mi(heap.size)} of the {_mi(limit)} limit"
        yield Finding("jvm-default-heap", message, "-XX:MaxRAMPercentage=75", path)
    elif heap.size >= limit:
        rule = "heap-headroom" if heap.assumed else "heap-above-limit"
        yield Finding(rule, f"{title} is not below the memory limit of {_mi(limit)}", _heap_fix(heap, enough), path)
    elif limit * 4 < heap.size * 5:
        message = f"{title} leaves only {_mi(limit - heap.size)} of the {_mi(limit)} limit, under 25% of the heap"
        yield Finding("heap-headroom", message, _heap_fix(heap, enough), path)


def _heap_fix(heap: jvm.Heap, enough: str) -> str:
    """A heap that is a share of the limit would grow with it."""
    return "-XX:MaxRAMPercentage=75" if "RAM" in heap.source else enough


def _oom_killed(subject: _Subject) -> Iterator[Finding]:
    if not subject.pod.oom_killed(subject.container.name):
        return
    heap, limit = subject.heap, subject.limit
    message = "was last killed for memory, " + (
        f"with a limit of {_mi(limit)}" if limit else "with no limit: its node ran out"
    )
    if limit and heap and heap.size:
        message += (
            f" and a JVM heap of {_mi(heap.size)}: only {_mi(max(0, limit - heap.size))} is left outside the heap"
        )
    yield Finding("oom-killed", message, manifest(MEMORY, tidy.round_up(limit * 5 // 4)) if limit else None)


_CONTAINER_RULES: tuple[Callable[[_Subject], Iterator[Finding]], ...] = (_no_requests, _heap, _oom_killed)


def _gcsfuse(pod: Pod) -> Iterator[Finding]:
    overrides = {key: value for key, value in pod.metadata.annotations.items() if key.startswith("gke-gcsfuse/")}
    faults = [
        finding
        for key, value in overrides.items()
        if (setting := re.fullmatch("gke-gcsfuse/(.*)-(request|limit)", key))
        for finding in _written(key, setting[1], value, ())
    ]
    yield from faults
    if any(finding.rule == "invalid-quantity" for finding in faults):
        return
    sidecar = next((c for c in injection.with_gcsfuse(pod).spec.all_containers if c.name == injection.GCSFUSE), None)
    chosen = any(key.startswith(f"gke-gcsfuse/{DISK}") and value != "0" for key, value in overrides.items())
    if sidecar and not chosen and sidecar.resources.requests.get(DISK) == injection.GCSFUSE_DEFAULTS[DISK]:
        message = (
            "the gcsfuse sidecar requests its default 5Gi of ephemeral storage: a 100 GB GKE disk holds 8 such pods"
        )
        yield Finding("gcsfuse-default", message, f"gke-gcsfuse/{DISK}-request: 1Gi", (), sidecar.name)


def lint_claim(claim: PersistentVolumeClaim, path: Path) -> Iterator[Finding]:
    for name, value in claim.spec.resources.requests.items():
        yield from _written(f"{name} request", name, value, (*path, "spec", "resources", "requests", name))


@per_shape
def lint(pod: Pod) -> list[Finding]:
    spec, found = pod.spec, list(_gcsfuse(pod))
    level = spec.resources and _sound(spec.resources)
    if spec.resources and level:
        found += _figures(spec.resources, level)
    for key, containers in (("initContainers", spec.init_containers), ("containers", spec.containers)):
        for index, container in enumerate(containers):
            sound = _sound(container.resources)
            complete = sound == container.resources and level == spec.resources
            checked = container if complete else replace(container, resources=sound)
            subject = _Subject(pod, checked, level, complete, jvm.heap(checked, level))
            own = [*_figures(container.resources, sound), *(f for rule in _CONTAINER_RULES for f in rule(subject))]
            found += [replace(finding, path=(key, index, *finding.path), container=container.name) for finding in own]
    for index, volume in enumerate(spec.volumes):
        if volume.empty_dir and volume.empty_dir.size_limit is not None:
            path = ("volumes", index, "emptyDir", "sizeLimit")
            found += _written(f'sizeLimit of volume "{volume.name}"', DISK, volume.empty_dir.size_limit, path)
        if volume.ephemeral:
            found += lint_claim(
                volume.ephemeral.volume_claim_template, ("volumes", index, "ephemeral", "volumeClaimTemplate")
            )
    return found
