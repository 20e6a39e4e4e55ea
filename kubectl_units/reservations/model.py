"""The terms in which a provider's rules are written."""

import re
from collections.abc import Callable
from fractions import Fraction

from msgspec import Struct

from kubectl_units.objects.node import Node
from kubectl_units.quantity import GI, MI, Exact

# A `doubt` for rules that no real node has confirmed: a difference is then never called drift.
UNCONFIRMED = 2**80


class Machine(Struct, frozen=True):
    """All that a model may see. Allocatable is not here, so a model cannot fit itself to the answer."""

    millicores: int
    mem_total: int
    filesystem: int
    max_pods: int
    version: tuple[int, int]  # of the kubelet; (0, 0) if unknown
    os_image: str = ""
    windows: bool = False
    labels: tuple[tuple[str, str], ...] = ()  # those that the provider asks for
    # Known only when planning; on a real node they are inferred.
    nominal_memory: int | None = None
    disk: int | None = None
    local_ssds: int = 0
    pids: int | None = None

    @property
    def cpus(self) -> int:
        return self.millicores // 1000

    def label(self, key: str) -> str | None:
        return dict(self.labels).get(key)

    @property
    def instance_type(self) -> str:
        return next((value for key, value in self.labels if key in INSTANCE_TYPE), "")

    def since(self, minor: int) -> bool:
        """An unknown version is taken for a current one."""
        return self.version >= (1, minor) or self.version == (0, 0)


INSTANCE_TYPE = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"


class Tier(Struct, frozen=True):
    """One line of the subtraction."""

    label: str
    amount: Exact
    is_eviction: bool = False


class Hold(Struct, frozen=True):
    """One way in which a stock node holds back one resource."""

    tiers: tuple[Tier, ...] = ()
    variant: str = ""
    inferred: str = ""  # which input was not stated, and what it was taken from
    doubt: int = 0  # how far off a stock node might be, where the rule is not fully known
    machine_size: int | None = None  # the advertised memory or disk, where the rule needed it

    @property
    def total(self) -> Exact:
        return sum(tier.amount for tier in self.tiers)


class Profile(Struct):
    """Settings that go together. Within it, any one hold of a resource may apply; the likeliest is first."""

    name: str
    holds: dict[str, list[Hold]]


def _stock_filesystem(machine: Machine) -> int:
    """Most images leave about 97% of the disk to the root filesystem."""
    return (machine.disk or 0) * 968 // 1000 // 4096 * 4096


class Provider(Struct, frozen=True):
    name: str
    detect: Callable[[Node], bool]
    profiles: Callable[[Machine], list[Profile]]  # empty where no formula is known
    labels: tuple[str, ...] = ()
    unconfirmed: Callable[[Node], bool] = lambda node: False  # nodes on which the rules have never been seen
    # For planning. Where the provider's documentation says what nodes do, `documented` is left out.
    documented: Callable[[Machine], dict[str, Hold]] | None = None
    max_pods: Callable[[Machine], int] = lambda machine: 110
    filesystem: Callable[[Machine], int] = _stock_filesystem
    kernel_share: Fraction = Fraction(16, 1000)
    pids_for_pods: Callable[[int], int] | None = None


def has_label(node: Node, prefix: str) -> bool:
    return any(key.startswith(prefix) for key in node.labels)


def kubelet_version(node: Node) -> str:
    return node.status.node_info.kubelet_version


def version_in(text: str) -> tuple[int, int]:
    found = re.search(r"([0-9]{1,4})\.([0-9]{1,4})", text)
    return (int(found[1]), int(found[2])) if found else (0, 0)


def mib(label: str, amount: Exact) -> Tier:
    return Tier(label, amount * MI)


def gib(label: str, amount: Exact) -> Tier:
    return Tier(label, amount * GI)
