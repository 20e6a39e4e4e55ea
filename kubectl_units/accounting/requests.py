"""A pod's requests, limits and QoS class, as the scheduler and the kubelet count them.

Sums run in thousandths and are rounded once per pod, as in component-helpers' `resource` package.
"""

from collections.abc import Callable

from msgspec import Struct

from kubectl_units.objects.meta import Quantities, Resources, condition
from kubectl_units.objects.pod import Container, ContainerStatus, Pod, PodSpec, PodStatus, per_shape
from kubectl_units.quantity import CPU, MEMORY, Amounts, from_milli, milli

QOS_CLASSES = ("Guaranteed", "Burstable", "BestEffort")

Thousandths = dict[str, int]


class Size(Struct, eq=False):
    requests: Amounts
    limits: Amounts
    qos: str
    # Resources for which some container has no limit, so that the sum is no ceiling.
    unbounded: tuple[str, ...]


def thousandths(quantities: Quantities) -> Thousandths:
    return {name: milli(value) for name, value in quantities.items()}


def rounded(values: Thousandths) -> Amounts:
    return {name: from_milli(name, value) for name, value in values.items() if value}


def add(total: dict[str, int], more: dict[str, int], times: int = 1) -> None:
    for name, value in more.items():
        total[name] = total.get(name, 0) + value * times


def _raise_to(total: Thousandths, other: Thousandths) -> None:
    for name, value in other.items():
        if value > total.get(name, -1):
            total[name] = value


def is_pod_level(resource: str) -> bool:
    """Whether `spec.resources` may set this resource."""
    return resource in (CPU, MEMORY) or resource.startswith("hugepages-")


def aggregate(spec: PodSpec, figures: Callable[[Container], Thousandths]) -> Thousandths:
    """The larger of what runs together, and of each init container beside the sidecars before it."""
    running: Thousandths = {}
    peak: Thousandths = {}
    for container in spec.init_containers:
        if container.is_sidecar:
            add(running, figures(container))
        else:
            step = dict(running)
            add(step, figures(container))
            _raise_to(peak, step)
    for container in spec.containers:
        add(running, figures(container))
    _raise_to(running, peak)
    return running


class Resize:
    """In-place resize: a bound pod holds the largest of what it wants, was granted and has."""

    def __init__(self, pod: Pod) -> None:
        self._statuses: dict[str, ContainerStatus] = {}
        self._pod_status = pod.status
        self._conditions = pod.status.conditions
        for status in pod.status.container_statuses:
            self._statuses[status.name] = status
        if pod.spec.init_containers:
            sidecars = {init.name for init in pod.spec.init_containers if init.is_sidecar}
            self._statuses.update((s.name, s) for s in pod.status.init_container_statuses if s.name in sidecars)

    def _held(self, wanted: Quantities, *actual: Quantities) -> Thousandths:
        if actual.count(wanted) == len(actual):
            return thousandths(wanted)
        pending = condition(self._conditions, "PodResizePending")
        held = {} if pending and pending.reason == "Infeasible" else thousandths(wanted)
        for quantities in actual:
            _raise_to(held, thousandths(quantities))
        return held

    def _requests(self, wanted: Resources, status: ContainerStatus | PodStatus | None) -> Thousandths:
        if status is None or status.resources is None:
            return thousandths(wanted.requests)
        return self._held(wanted.requests, status.resources.requests, status.allocated_resources)

    def requests(self, container: Container) -> Thousandths:
        return self._requests(container.resources, self._statuses.get(container.name))

    def pod_requests(self, wanted: Resources) -> Thousandths:
        held = self._requests(wanted, self._pod_status)
        return {name: value for name, value in held.items() if name in wanted.requests and is_pod_level(name)}

    def limits(self, container: Container) -> Thousandths:
        status = self._statuses.get(container.name)
        if status is None or status.resources is None:
            return thousandths(container.resources.limits)
        return self._held(container.resources.limits, status.resources.limits)


@per_shape
def size_of(pod: Pod) -> Size:
    spec, resize = pod.spec, Resize(pod)
    requests, limits = aggregate(spec, resize.requests), aggregate(spec, resize.limits)
    capped: Thousandths = {}
    if spec.resources is not None:
        requests.update(resize.pod_requests(spec.resources))
        capped = {name: milli(value) for name, value in spec.resources.limits.items() if is_pod_level(name)}
        limits.update(capped)
    if spec.overhead:
        overhead = thousandths(spec.overhead)
        add(requests, overhead)
        add(limits, {name: value for name, value in overhead.items() if limits.get(name)})
    unbounded = []
    for name in (CPU, MEMORY):
        for container in spec.all_containers:
            if not milli(container.resources.limits.get(name, 0)) and not capped.get(name):
                unbounded.append(name)
                break
    return Size(rounded(requests), rounded(limits), pod.status.qos_class or qos_of(spec), tuple(unbounded))


def as_declared(pod: Pod) -> Pod:
    """The pod without its status: what it would ask of a new node, and what eviction measures against."""
    return Pod(pod.metadata, pod.spec)


def _qos_holders(spec: PodSpec) -> list[tuple[str, Resources]]:
    if spec.resources is not None:
        return [("the pod-level resources block", spec.resources)]
    inits = [(f'{"sidecar" if c.is_sidecar else "init container"} "{c.name}"', c) for c in spec.init_containers]
    apps = [(f'container "{c.name}"', c) for c in spec.containers]
    return [(title, container.resources) for title, container in inits + apps]


def qos_obstacles(spec: PodSpec) -> list[str]:
    """What keeps a pod from Guaranteed. Only cpu and memory matter, and zero counts as absent."""
    obstacles = []
    for title, resources in _qos_holders(spec):
        missing, unequal = [], []
        for name in (CPU, MEMORY):
            request, limit = resources.requests.get(name, 0), resources.limits.get(name, 0)
            if not milli(limit):
                missing.append(name)
            elif milli(request) != milli(limit):
                unequal.append(f"requests {name} {request} with a limit of {limit}")
        faults = ([f"sets no {' or '.join(missing)} limit"] if missing else []) + unequal
        if faults:
            obstacles.append(f"{title} {' and '.join(faults)}")
    return obstacles


def qos_of(spec: PodSpec) -> str:
    sets_any = any(
        milli(quantities.get(name, 0)) > 0
        for _, resources in _qos_holders(spec)
        for quantities in (resources.requests, resources.limits)
        for name in (CPU, MEMORY)
    )
    if not sets_any:
        return "BestEffort"
    return "Burstable" if qos_obstacles(spec) else "Guaranteed"
