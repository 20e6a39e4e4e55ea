"""Node."""

from typing import Annotated

from msgspec import field

from kubectl_units.objects.meta import Fields, Object, Quantities, Wire


class Taint(Fields):
    key: Annotated[str, Wire(1)] = ""
    value: Annotated[str, Wire(2)] = ""
    effect: Annotated[str, Wire(3)] = ""

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class NodeSpec(Fields):
    provider_id: Annotated[str, Wire(3)] = field(default="", name="providerID")
    unschedulable: Annotated[bool, Wire(4)] = False
    taints: Annotated[tuple[Taint, ...], Wire(5)] = ()


class NodeInfo(Fields):
    os_image: Annotated[str, Wire(5)] = ""
    kubelet_version: Annotated[str, Wire(7)] = ""
    operating_system: Annotated[str, Wire(9)] = ""


class NodeCondition(Fields):
    type: Annotated[str, Wire(1)] = ""
    status: Annotated[str, Wire(2)] = ""


class NodeStatus(Fields):
    capacity: Annotated[Quantities, Wire(1)] = {}
    allocatable: Annotated[Quantities, Wire(2)] = {}
    conditions: Annotated[tuple[NodeCondition, ...], Wire(4)] = ()
    node_info: Annotated[NodeInfo, Wire(7)] = NodeInfo()


class Node(Object):
    PLURAL = "nodes"
    NAMESPACED = False

    spec: Annotated[NodeSpec, Wire(2)] = NodeSpec()
    status: Annotated[NodeStatus, Wire(3)] = NodeStatus()

    @property
    def hard_taints(self) -> list[Taint]:
        """PreferNoSchedule only lowers a node's score; the other two effects keep pods off."""
        return [taint for taint in self.spec.taints if taint.effect in ("NoSchedule", "NoExecute")]

    @property
    def not_ready(self) -> bool:
        return any(found.type == "Ready" and found.status != "True" for found in self.status.conditions)

    @property
    def is_windows(self) -> bool:
        info = self.status.node_info
        names = (self.labels.get("kubernetes.io/os"), info.operating_system, info.os_image[:7].lower())
        return "windows" in names
