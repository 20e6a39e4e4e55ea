"""Pod."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from msgspec import field
from msgspec.structs import replace

from kubectl_units.objects.meta import (
    Condition,
    Fields,
    Labels,
    LabelSelector,
    NodeSelector,
    Object,
    Part,
    Quantities,
    Resources,
    Wire,
)
from kubectl_units.objects.storage import Volume

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class Port(Fields):
    host_port: Annotated[int, Wire(2)] = 0
    container_port: Annotated[int, Wire(3)] = 0
    protocol: Annotated[str, Wire(4)] = "TCP"
    host_ip: Annotated[str, Wire(5)] = field(default="", name="hostIP")


class Present(Fields):
    """A struct that matters only by being there."""


class EnvVar(Fields):
    name: Annotated[str, Wire(1)] = ""
    value: Annotated[str, Wire(2)] = ""
    value_from: Annotated[Present | None, Wire(3)] = None


class Container(Fields):
    name: Annotated[str, Wire(1)] = ""
    image: Annotated[str, Wire(2, Part.RUNTIME)] = ""
    command: Annotated[tuple[str, ...], Wire(3, Part.RUNTIME)] = ()
    args: Annotated[tuple[str, ...], Wire(4, Part.RUNTIME)] = ()
    ports: Annotated[tuple[Port, ...], Wire(6, Part.PLACEMENT)] = ()
    env: Annotated[tuple[EnvVar, ...], Wire(7, Part.RUNTIME)] = ()
    resources: Annotated[Resources, Wire(8)] = Resources()
    env_from: Annotated[tuple[Present, ...], Wire(19, Part.RUNTIME)] = ()
    restart_policy: Annotated[str, Wire(24)] = ""

    @property
    def is_sidecar(self) -> bool:
        """Meaningful for init containers only."""
        return self.restart_policy == "Always"


class Toleration(Fields, omit_defaults=True):
    key: Annotated[str, Wire(1)] = ""
    operator: Annotated[str, Wire(2)] = ""
    value: Annotated[str, Wire(3)] = ""
    effect: Annotated[str, Wire(4)] = ""


class NodeAffinity(Fields):
    required: Annotated[NodeSelector | None, Wire(1)] = field(default=None, name=_REQUIRED)


class AffinityTerm(Fields):
    label_selector: Annotated[LabelSelector | None, Wire(1)] = None
    namespaces: Annotated[tuple[str, ...], Wire(2)] = ()
    topology_key: Annotated[str, Wire(3)] = ""
    namespace_selector: Annotated[LabelSelector | None, Wire(4)] = None
    match_label_keys: Annotated[tuple[str, ...], Wire(5)] = ()
    mismatch_label_keys: Annotated[tuple[str, ...], Wire(6)] = ()


class PodAffinity(Fields):
    required: Annotated[tuple[AffinityTerm, ...], Wire(1)] = field(default=(), name=_REQUIRED)


class Affinity(Fields):
    node_affinity: Annotated[NodeAffinity, Wire(1)] = NodeAffinity()
    pod_affinity: Annotated[PodAffinity, Wire(2)] = PodAffinity()
    pod_anti_affinity: Annotated[PodAffinity, Wire(3)] = PodAffinity()


class Spread(Fields):
    max_skew: Annotated[int, Wire(1)] = 1
    topology_key: Annotated[str, Wire(2)] = ""
    when_unsatisfiable: Annotated[str, Wire(3)] = ""
    label_selector: Annotated[LabelSelector | None, Wire(4)] = None
    min_domains: Annotated[int, Wire(5)] = 1
    node_affinity_policy: Annotated[str, Wire(6)] = "Honor"
    node_taints_policy: Annotated[str, Wire(7)] = "Ignore"
    match_label_keys: Annotated[tuple[str, ...], Wire(8)] = ()


class Named(Fields):
    name: Annotated[str, Wire(1)] = ""


class PodSpec(Fields):
    volumes: Annotated[tuple[Volume, ...], Wire(1, Part.PLACEMENT)] = ()
    containers: Annotated[tuple[Container, ...], Wire(2)] = ()
    active_deadline_seconds: Annotated[int, Wire(5, Part.HISTORY)] = 0
    node_selector: Annotated[Labels, Wire(7, Part.PLACEMENT)] = {}
    node_name: Annotated[str, Wire(10)] = ""
    host_network: Annotated[bool, Wire(11, Part.PLACEMENT)] = False
    affinity: Annotated[Affinity, Wire(18, Part.PLACEMENT)] = Affinity()
    scheduler_name: Annotated[str, Wire(19, Part.PLACEMENT)] = "default-scheduler"
    init_containers: Annotated[tuple[Container, ...], Wire(20)] = ()
    tolerations: Annotated[tuple[Toleration, ...], Wire(22, Part.PLACEMENT)] = ()
    priority_class_name: Annotated[str, Wire(24, Part.PLACEMENT)] = ""
    priority: Annotated[int, Wire(25, Part.PLACEMENT)] = 0
    runtime_class_name: Annotated[str, Wire(29, Part.HISTORY)] = ""
    preemption_policy: Annotated[str, Wire(31, Part.HISTORY)] = ""
    overhead: Annotated[Quantities, Wire(32)] = {}
    topology_spread_constraints: Annotated[tuple[Spread, ...], Wire(33, Part.PLACEMENT)] = ()
    scheduling_gates: Annotated[tuple[Named, ...], Wire(38, Part.HISTORY)] = ()
    resource_claims: Annotated[tuple[Named, ...], Wire(39, Part.PLACEMENT)] = ()
    resources: Annotated[Resources | None, Wire(40)] = None

    @property
    def all_containers(self) -> tuple[Container, ...]:
        return self.init_containers + self.containers

    @property
    def running_containers(self) -> tuple[Container, ...]:
        """Sidecars and app containers: those that run for the pod's whole life."""
        return (*(init for init in self.init_containers if init.is_sidecar), *self.containers)


class Termination(Fields):
    reason: Annotated[str, Wire(3)] = ""


class ContainerState(Fields):
    terminated: Annotated[Termination, Wire(3)] = Termination()


class ContainerStatus(Fields):
    name: Annotated[str, Wire(1)] = ""
    state: Annotated[ContainerState, Wire(2, Part.RUNTIME)] = ContainerState()
    last_state: Annotated[ContainerState, Wire(3, Part.RUNTIME)] = ContainerState()
    allocated_resources: Annotated[Quantities, Wire(10)] = {}
    resources: Annotated[Resources | None, Wire(11)] = None


class PodStatus(Fields):
    phase: Annotated[str, Wire(1)] = ""
    conditions: Annotated[tuple[Condition, ...], Wire(2)] = ()
    message: Annotated[str, Wire(3, Part.HISTORY)] = ""
    reason: Annotated[str, Wire(4, Part.HISTORY)] = ""
    container_statuses: Annotated[tuple[ContainerStatus, ...], Wire(8)] = ()
    qos_class: Annotated[str, Wire(9)] = ""
    init_container_statuses: Annotated[tuple[ContainerStatus, ...], Wire(10)] = ()
    nominated_node_name: Annotated[str, Wire(11, Part.PLACEMENT)] = ""
    allocated_resources: Annotated[Quantities, Wire(19)] = {}
    resources: Annotated[Resources | None, Wire(20)] = None


class Memo(dict[object, Any]):
    """Results shared by pods that differ only in name and node."""


class Pod(Object):
    PLURAL = "pods"

    spec: Annotated[PodSpec, Wire(2)] = PodSpec()
    status: Annotated[PodStatus, Wire(3)] = PodStatus()
    memo: Memo = field(default_factory=Memo, name="kubectl-units/memo")

    @property
    def node(self) -> str:
        return self.spec.node_name

    @property
    def finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def terminating(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def owner_kind(self) -> str:
        owner = self.metadata.controller
        return owner.kind if owner else ""

    @property
    def is_static(self) -> bool:
        return self.owner_kind == "Node" or "kubernetes.io/config.mirror" in self.metadata.annotations

    @property
    def workload(self) -> str:
        """Such as "Deployment/web"; a pod with no controller is its own workload."""
        owner = self.metadata.controller
        if owner is None or owner.kind == "Node":
            return f"Pod/{self.name}"
        stem, _, tail = owner.name.rpartition("-")
        if owner.kind == "ReplicaSet" and tail == self.labels.get("pod-template-hash"):
            return f"Deployment/{stem}"
        # A CronJob names each Job after its scheduled time, in minutes since 1970.
        if owner.kind == "Job" and len(tail) == 8 and tail.isdigit() and tail >= "25":
            return f"CronJob/{stem}"
        return f"{owner.kind}/{owner.name}"

    def oom_killed(self, container: str) -> bool:
        return any(
            "OOMKilled" in (status.state.terminated.reason, status.last_state.terminated.reason)
            for status in self.status.init_container_statuses + self.status.container_statuses
            if status.name == container
        )

    def with_spec(self, **changes: Any) -> Pod:
        return Pod(self.metadata, replace(self.spec, **changes), self.status)

    def with_containers(self, change: Callable[[Container], Container]) -> Pod:
        return self.with_spec(
            containers=tuple(map(change, self.spec.containers)),
            init_containers=tuple(map(change, self.spec.init_containers)),
        )


def per_shape[T](compute: Callable[[Pod], T]) -> Callable[[Pod], T]:
    """Compute once for all replicas. The result must not depend on the pod's name or node."""

    @wraps(compute)
    def cached(pod: Pod) -> T:
        result: T | None = pod.memo.get(compute)
        if result is None:
            result = pod.memo[compute] = compute(pod)
        return result

    return cached
