"""The cgroup values and the OOM score that a pod's figures become."""

import math

from msgspec import Struct

from kubectl_units.accounting.requests import aggregate, as_declared, size_of, thousandths
from kubectl_units.objects.meta import Quantities, Resources
from kubectl_units.objects.pod import Container, Pod
from kubectl_units.objects.usage import KubeletConfiguration
from kubectl_units.quantity import CPU, MEMORY, amount, ceil_div, from_milli

PERIOD = 100_000
PAGE = 4096
_LEAST_SHARES, _MOST_SHARES = 2, 262_144
_V1_UNLIMITED = (2**63 - 1) // PAGE * PAGE


class Cgroup(Struct):
    """One cgroup, by the figures that decide it. A limit of zero is no limit."""

    name: str
    cpu_request: int
    cpu_limit: int
    memory_limit: int
    is_pod: bool = False
    systemd: bool = False

    @property
    def shares(self) -> int:
        return min(max(self.cpu_request * 1024 // 1000, _LEAST_SHARES), _MOST_SHARES)

    @property
    def linear_weight(self) -> int:
        """Written by the kubelet for pods, and for containers by runc before 1.3.2 and crun before 1.23."""
        return 1 + (self.shares - 2) * 9999 // 262142

    @property
    def curved_weight(self) -> int:
        """Written for containers by newer runtimes, so that one CPU gets the default weight of 100."""
        if self.shares in (_LEAST_SHARES, _MOST_SHARES):
            return self.linear_weight
        log = math.log2(self.shares)
        return math.ceil(math.pow(10, (log * log + 125 * log) / 612 - 7 / 34))

    @property
    def quota(self) -> int | None:
        if not self.cpu_limit:
            return None
        quota = max(self.cpu_limit * PERIOD // 1000, 1000)
        # systemd keeps quotas in whole percent of a CPU.
        return ceil_div(quota, 1000) * 1000 if self.systemd else quota

    @property
    def memory(self) -> int | None:
        """The kernel rounds down to a page."""
        return self.memory_limit // PAGE * PAGE if self.memory_limit else None

    def v1(self) -> dict[str, str]:
        return {
            "cpu.shares": str(self.shares),
            "cpu.cfs_quota_us": str(self.quota or -1),
            "cpu.cfs_period_us": str(PERIOD),
            "memory.limit_in_bytes": str(_V1_UNLIMITED if self.memory is None else self.memory),
        }

    def v2(self) -> dict[str, str]:
        return {
            "cpu.weight": str(self.linear_weight if self.is_pod else self.curved_weight),
            "cpu.max": f"{self.quota or 'max'} {PERIOD}",
            "memory.max": "max" if self.memory is None else str(self.memory),
        }


def _figure(quantities: Quantities, resource: str) -> int:
    return amount(resource, quantities.get(resource, 0))


def _has_own_cpus(pod: Pod, container: Container, config: KubeletConfiguration) -> bool:
    """The static CPU manager pins whole-CPU containers of Guaranteed pods, and from 1.33 sets them no quota."""
    request = _figure(container.resources.requests, CPU)
    is_static = config.cpu_manager_policy == "static"
    return is_static and size_of(pod).qos == "Guaranteed" and request > 0 and request % 1000 == 0


def for_container(pod: Pod, container: Container, config: KubeletConfiguration) -> Cgroup:
    own, level = container.resources, pod.spec.resources or Resources()
    cpu, memory = (_figure(own.limits, name) or _figure(level.limits, name) for name in (CPU, MEMORY))
    request = _figure(own.requests, CPU) if CPU in own.requests else cpu
    throttled = config.cpu_cfs_quota and not _has_own_cpus(pod, container, config)
    return Cgroup(container.name, request, cpu * throttled, memory, systemd=config.cgroup_driver == "systemd")


def _is_capped(pod: Pod, resource: str) -> bool:
    """Every container needs a limit. Upstream tests init containers together with the sidecars before them."""
    if pod.spec.resources and _figure(pod.spec.resources.limits, resource):
        return True
    sidecars = 0
    for container in pod.spec.init_containers:
        own = _figure(container.resources.limits, resource)
        if not own + sidecars:
            return False
        sidecars += own * container.is_sidecar
    return all(_figure(container.resources.limits, resource) for container in pod.spec.containers)


def for_pod(pod: Pod, config: KubeletConfiguration) -> Cgroup:
    size = size_of(as_declared(pod))
    cpu, memory = (size.limits.get(name, 0) * _is_capped(pod, name) for name in (CPU, MEMORY))
    throttled = config.cpu_cfs_quota and not any(_has_own_cpus(pod, c, config) for c in pod.spec.all_containers)
    request = 0 if size.qos == "BestEffort" else size.requests.get(CPU, 0)
    return Cgroup(pod.name, request, cpu * throttled, memory, True, config.cgroup_driver == "systemd")


def paths(pod: Pod) -> dict[str, str]:
    """The pod's cgroup under each driver. Guaranteed pods sit directly under kubepods."""
    qos, uid = size_of(pod).qos.lower(), pod.metadata.uid or "<uid>"
    steps = ["kubepods", *([] if qos == "guaranteed" else [qos]), f"pod{uid}"]
    escaped = [step.replace("-", "_") for step in steps]
    slices = ["-".join(escaped[: depth + 1]) + ".slice" for depth in range(len(steps))]
    return {"cgroupfs": "/".join(steps), "systemd": "/".join(slices)}


def oom_score_adj(pod: Pod, container: Container, node_memory: int | None) -> tuple[int | None, str]:
    """The score, and its arithmetic. A Burstable container's depends on the node's memory capacity."""
    qos, spec = size_of(pod).qos, pod.spec
    if spec.priority_class_name == "system-node-critical":
        return -997, "system-node-critical"
    if qos != "Burstable":
        return (-997 if qos == "Guaranteed" else 1000), qos
    request = _figure(container.resources.requests, MEMORY)
    if container.is_sidecar and container in spec.init_containers and spec.containers:
        # A sidecar must not be killed before the app containers that it serves.
        request = max(request, min(_figure(app.resources.requests, MEMORY) for app in spec.containers))
    if spec.resources and (whole := _figure(spec.resources.requests, MEMORY)):
        claimed = from_milli(MEMORY, aggregate(spec, lambda c: thousandths(c.resources.requests)).get(MEMORY, 0))
        request += (whole - claimed) // len(spec.all_containers)
    formula = f"1000 - 1000 x {request} / {node_memory or 'node memory'}, kept within 3..999"
    if request and not node_memory:
        return None, formula
    return min(max(1000 - 1000 * request // (node_memory or 1), 3), 999), formula


def weight_behind(reported_shares: int) -> int:
    """On cgroup v2, cAdvisor reports shares that it derives linearly from the weight."""
    return 1 + ceil_div((reported_shares - 2) * 9999, 262142)
