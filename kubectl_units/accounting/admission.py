"""What the API server does to a new pod's resources: defaults, then LimitRange."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from msgspec.structs import replace

from kubectl_units.accounting.addition import LIMIT_RANGER
from kubectl_units.accounting.requests import aggregate, is_pod_level, size_of, thousandths
from kubectl_units.objects.meta import Quantities, Resources
from kubectl_units.objects.pod import Container, Pod
from kubectl_units.objects.policy import LimitRange, LimitRangeItem
from kubectl_units.quantity import milli, quantities, trimmed


def with_defaults(pod: Pod) -> Pod:
    """A limit with no request becomes the request. This happens to pods, never to templates."""

    def defaulted(container: Container) -> Container:
        limits, ports = container.resources.limits, container.ports
        if pod.spec.host_network:
            ports = tuple(replace(port, host_port=port.host_port or port.container_port) for port in ports)
        return replace(container, resources=Resources(limits, {**limits, **container.resources.requests}), ports=ports)

    pod = pod.with_containers(defaulted)
    level = pod.spec.resources
    if level is None or not level.limits:
        return pod
    totals = aggregate(pod.spec, lambda container: thousandths(container.resources.requests))
    summed = {name: f"{value}m" for name, value in totals.items() if is_pod_level(name)}
    return pod.with_spec(resources=Resources(level.limits, {**level.limits, **summed, **level.requests}))


def with_limit_ranges(pod: Pod, ranges: Sequence[LimitRange]) -> Pod:
    """Fill the gaps that `with_defaults` left, and record it as LimitRanger does."""
    limits: Quantities = {}
    requests: Quantities = {}
    for item in (item for found in ranges for item in found.spec.limits if item.type == "Container"):
        limits = {**item.max, **item.default, **limits}
        requests = {**item.min, **item.max, **item.default, **item.default_request, **requests}
    notes = [
        f"{', '.join(missing)} request for container {container.name}"
        for container in pod.spec.all_containers
        if (missing := sorted(requests.keys() - container.resources.requests.keys()))
    ]
    pod = pod.with_containers(
        lambda c: replace(
            c, resources=Resources({**limits, **c.resources.limits}, {**requests, **c.resources.requests})
        )
    )
    if not notes:
        return pod
    annotations = {**pod.metadata.annotations, LIMIT_RANGER: "LimitRanger plugin set: " + "; ".join(notes)}
    return Pod(replace(pod.metadata, annotations=annotations), pod.spec)


def _out_of_range(item: LimitRangeItem, resources: Resources) -> Iterator[str]:
    requests, limits = resources.requests, resources.limits
    for name, least in item.min.items():
        if name not in requests:
            yield f"sets no {name} request, and the minimum is {least}"
        elif min(milli(requests[name]), milli(limits.get(name, least))) < milli(least):
            yield f"requests {name} {requests[name]}, under the minimum of {least}"
    for name, most in item.max.items():
        if name not in limits:
            yield f"sets no {name} limit, and the maximum is {most}"
        elif milli(highest := max(limits[name], requests.get(name, 0), key=milli)) > milli(most):
            yield f"asks for {name} {highest}, over the maximum of {most}"
    for name, ratio in item.max_limit_request_ratio.items():
        request, limit = milli(requests.get(name, 0)), milli(limits.get(name, 0))
        if not (request and limit):
            yield f"needs both a request and a limit for {name}, at most {ratio} times apart"
        elif limit * 1000 > request * milli(ratio):
            yield f"has a {name} limit {trimmed(Fraction(limit, request))} times its request; {ratio} is the most"


def refusals(pod: Pod, ranges: Sequence[LimitRange]) -> list[str]:
    """Why the API server would refuse this defaulted pod."""
    holders = [(f'container "{container.name}"', container.resources) for container in pod.spec.all_containers]
    size = size_of(pod)
    whole = Resources(quantities(size.limits), quantities(size.requests))
    found = [
        f"{title} requests {name} {request}, above its limit of {resources.limits[name]}"
        for title, resources in holders
        for name, request in resources.requests.items()
        if milli(request) > milli(resources.limits.get(name, request))
    ]
    for limit_range in ranges:
        for item in limit_range.spec.limits:
            for title, resources in {"Container": holders, "Pod": [("the pod", whole)]}.get(item.type, []):
                found += [f'LimitRange "{limit_range.name}": {title} {why}' for why in _out_of_range(item, resources)]
    return found
