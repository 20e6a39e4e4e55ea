"""One node's whole account: capacity, reservation, requests and what is left."""

from collections.abc import Iterable
from fractions import Fraction

from msgspec import Struct

from kubectl_units.accounting.headroom import Tally, allocatable_of, headroom, marks
from kubectl_units.accounting.requests import add
from kubectl_units.objects.node import Node
from kubectl_units.objects.usage import KubeletConfiguration, KubeletFacts
from kubectl_units.quantity import PODS, Amounts, amounts
from kubectl_units.reservations import check, kubelet
from kubectl_units.reservations.model import Hold, Provider
from kubectl_units.reservations.providers import detect


class Account(Struct):
    """Of one node, or the sum over several."""

    name: str
    capacity: Amounts
    allocatable: Amounts
    tally: Tally | None = None  # None if the pods could not be read
    usage: Amounts | None = None

    @property
    def free(self) -> Amounts | None:
        return headroom(self.allocatable, self.tally.requested) if self.tally else None

    def requested(self, resource: str) -> int | None:
        if self.tally is None:
            return None
        return self.tally.pods if resource == PODS else self.tally.requests.get(resource, 0)

    def left(self, resource: str) -> int | None:
        requested = self.requested(resource)
        return None if requested is None else self.allocatable.get(resource, 0) - requested

    def reserved(self, resource: str) -> int:
        return self.capacity.get(resource, 0) - self.allocatable.get(resource, 0)

    def share(self, resource: str) -> Fraction:
        """Requests as a share of allocatable."""
        return Fraction(self.requested(resource) or 0, max(1, self.allocatable.get(resource, 0)))


class NodeAccount(Account, kw_only=True):
    node: Node
    marks: list[str]
    provider: Provider | None
    findings: dict[str, check.Finding]
    facts: KubeletFacts | None = None

    @property
    def drifts(self) -> dict[str, check.Finding]:
        return {name: finding for name, finding in self.findings.items() if finding.verdict == "drift"}

    @property
    def actual(self) -> dict[str, Hold]:
        """What its own kubelet says that it holds back, if it was asked."""
        return kubelet.holds(self.facts.config, check.machine_of(self.node, self.capacity, None)) if self.facts else {}


def open_account(node: Node, provider: Provider | None, config: KubeletConfiguration | None) -> NodeAccount:
    capacity, allocatable, provider = (amounts(node.status.capacity), allocatable_of(node), provider or detect(node))
    findings = check.check(node, capacity, allocatable, provider, config)
    return NodeAccount(
        node.name, capacity, allocatable, node=node, marks=marks(node), provider=provider, findings=findings
    )


def summed(name: str, accounts: Iterable[Account]) -> Account:
    """A total is unknown as soon as one of its parts is."""
    total = Account(name, {}, {}, Tally(), {})
    for account in accounts:
        add(total.capacity, account.capacity)
        add(total.allocatable, account.allocatable)
        if account.tally is None or total.tally is None:
            total.tally = None
        else:
            total.tally.merge(account.tally)
        if account.usage is None or total.usage is None:
            total.usage = None
        else:
            add(total.usage, account.usage)
    return total


def roomiest(accounts: Iterable[NodeAccount], resource: str) -> NodeAccount | None:
    """The unmarked node with a free slot and the most of a resource left."""
    usable = [a for a in accounts if not a.marks and (a.left(PODS) or 0) > 0 and (a.left(resource) or 0) > 0]
    return max(usable, key=lambda account: account.left(resource) or 0, default=None)
