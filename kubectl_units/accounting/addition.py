"""The lines behind a pod's total, and which of them decides it."""

from msgspec import Struct

from kubectl_units.accounting.requests import Resize, is_pod_level, rounded, thousandths
from kubectl_units.objects.pod import Container, Pod
from kubectl_units.quantity import CPU, MEMORY, Amounts, Units, from_milli, milli

LIMIT_RANGER = "kubernetes.io/limit-ranger"


class Line(Struct):
    name: str
    role: str  # init, sidecar, app, pod-level or overhead
    requests: Amounts
    limits: Amounts


def lines(pod: Pod) -> list[Line]:
    spec, resize = pod.spec, Resize(pod)
    roles = [("sidecar" if init.is_sidecar else "init") for init in spec.init_containers]
    roles += ["app"] * len(spec.containers)
    found = [
        Line(container.name, role, rounded(resize.requests(container)), rounded(resize.limits(container)))
        for container, role in zip(spec.all_containers, roles, strict=True)
    ]
    if spec.resources is not None:
        requests, limits = resize.pod_requests(spec.resources), thousandths(spec.resources.limits)
        found.append(Line("(pod)", "pod-level", rounded(requests), rounded(limits)))
    if spec.overhead:
        found.append(Line("(runtime)", "overhead", rounded(thousandths(spec.overhead)), {}))
    return found


def _running(pod: Pod, resource: str) -> int:
    resize = Resize(pod)
    return sum(resize.requests(container).get(resource, 0) for container in pod.spec.running_containers)


def deciding_init(pod: Pod, resource: str) -> Container | None:
    """The init container whose step needs more than all the running containers, if there is one."""
    resize, sidecars, best, peak = Resize(pod), 0, None, _running(pod, resource)
    for container in pod.spec.init_containers:
        own = resize.requests(container).get(resource, 0)
        if container.is_sidecar:
            sidecars += own
        elif sidecars + own > peak:
            best, peak = container, sidecars + own
    return best


def set_at_pod_level(pod: Pod, resource: str) -> bool:
    return pod.spec.resources is not None and resource in pod.spec.resources.requests and is_pod_level(resource)


def defaulted_by_limit_range(pod: Pod, resource: str) -> list[str]:
    """Names of the containers whose request LimitRanger says that it filled in."""
    note = pod.metadata.annotations.get(LIMIT_RANGER, "").removeprefix("LimitRanger plugin set: ")
    entries = [entry.partition(" request for ") for entry in note.split("; ")]
    return [owner.rpartition(" ")[2] for names, _, owner in entries if owner and resource in names.split(", ")]


def decider(pod: Pod, resource: str, units: Units) -> list[str]:
    """Sentences on where the total comes from, when that is more than a plain sum."""
    notes = []
    running = units.text(resource, from_milli(resource, _running(pod, resource)))
    init = deciding_init(pod, resource)
    if set_at_pod_level(pod, resource):
        notes.append(f"The pod-level request sets the {resource} figure: the containers ask for {running}.")
    elif init:
        notes.append(
            f'The init container "{init.name}" sets the {resource} figure: '
            f"the running containers ask for only {running}."
        )
    if overhead := rounded(thousandths(pod.spec.overhead)).get(resource):
        notes.append(f"The runtime's overhead adds {units.of(resource, overhead)}.")
    resize = Resize(pod)
    for container in pod.spec.running_containers:
        held, wanted = (resize.requests(container).get(resource, 0), container.resources.requests.get(resource, 0))
        if held != milli(wanted):
            notes.append(
                f'A resize of "{container.name}" to {wanted} is unfinished, '
                f"so it still holds {units.of(resource, from_milli(resource, held))}."
            )
    if names := defaulted_by_limit_range(pod, resource):
        notes.append(f"A LimitRange filled in the {resource} request of {', '.join(names)}.")
    return notes


def limit_as_request(pod: Pod, resource: str) -> list[str]:
    """The API server copies a lone limit to the request and leaves no trace, so this is only a hint."""
    deciding = deciding_init(pod, resource)
    names = [
        f'"{container.name}"'
        for container in ([deciding] if deciding else pod.spec.running_containers)
        if milli(container.resources.requests.get(resource, 0)) == milli(container.resources.limits.get(resource, -1))
    ]
    if not names or resource not in (CPU, MEMORY) or set_at_pod_level(pod, resource):
        return []
    return [
        f"The {resource} request of {', '.join(names)} equals its limit: "
        "where a manifest sets only a limit, the limit becomes the request."
    ]
