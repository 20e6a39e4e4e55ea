"""The table of nodes."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from kubectl_units.accounting import ledger
from kubectl_units.accounting.ledger import Account, NodeAccount
from kubectl_units.objects.node import Node
from kubectl_units.output.report import Column, Table, styled
from kubectl_units.quantity import CPU, DISK, MEMORY, PODS, Units
from kubectl_units.reservations.check import CHECKED, Finding

_GROUP_LABELS = {
    "pool": (
        "cloud.google.com/gke-nodepool",
        "eks.amazonaws.com/nodegroup",
        "karpenter.sh/nodepool",
        "kubernetes.azure.com/agentpool",
        "ibm-cloud.kubernetes.io/worker-pool-name",
        "worker.gardener.cloud/pool",
        "doks.digitalocean.com/node-pool",
        "alibabacloud.com/nodepool-id",
    ),
    "zone": ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"),
    "type": ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"),
}
_TITLES = {CPU: "CPU", MEMORY: "MEM", DISK: "DISK"}

Cell = tuple[Column, Callable[[Any], str]]


class Options(NamedTuple):
    resource: str
    wide: bool
    labels: list[str]
    group_by: str | None
    usage: bool
    kubelet: bool


def _label(node: Node, key: str) -> str:
    return next((node.labels[k] for k in (key, *_GROUP_LABELS.get(key, ())) if k in node.labels), "<none>")


def percent(part: int | None, whole: int) -> str:
    """Never 0% for something, nor 100% for less than all."""
    if part is None or whole <= 0:
        return "-"
    value = (200 * part + whole) // (2 * whole)
    return "<1%" if part > 0 == value else ">99%" if value == 100 and part < whole else f"{value}%"


def groups(accounts: list[NodeAccount], key: str) -> list[tuple[Account, list[NodeAccount], bool]]:
    """Each group's total and members, and whether they are marked: those are summed apart from the rest."""
    members: dict[tuple[str, bool], list[NodeAccount]] = {}
    for account in accounts:
        members.setdefault((_label(account.node, key), bool(account.marks)), []).append(account)
    return [(ledger.summed(name, found), found, marked) for (name, marked), found in sorted(members.items())]


class NodeTable:
    def __init__(self, accounts: list[NodeAccount], options: Options, units: Units) -> None:
        self._accounts, self._options, self._units = accounts, options, units

    def _free(self, resource: str) -> Callable[[Account], str]:
        def cell(account: Account) -> str:
            left = account.left(resource)
            return styled(self._units.cell(resource, left), "bad" if left and left < 0 else "")

        return cell

    def _expected(self, account: NodeAccount, *, worded: bool = True) -> str:
        resource = self._options.resource
        finding = account.findings.get(resource)
        if finding is None or finding.expected is None:
            return "unknown" if finding else "-"
        figure = self._units.cell(resource, account.capacity.get(resource, 0) - finding.expected)
        if not worded:
            return figure
        return styled(f"{figure} DRIFT", "bad") if finding.verdict == "drift" else f"{figure} ok"

    def _note(self, account: NodeAccount) -> str:
        others = [
            f"{_TITLES.get(name, name).lower()}-drift" for name in account.drifts if name != self._options.resource
        ]
        return styled(",".join(account.marks + others), "warn") if account.marks or others else ""

    def _requested(self, account: Account) -> str:
        resource = self._options.resource
        requested, whole = account.requested(resource), account.allocatable.get(resource, 0)
        figure = self._units.cell(resource, requested)
        if requested is None or not whole:
            return figure
        return styled(f"{figure} ({percent(requested, whole)})", "warn" if requested * 10 >= whole * 9 else "")

    def _kubelet_cells(self) -> Iterator[Cell]:
        resource = self._options.resource

        def part(*prefixes: str) -> Callable[[NodeAccount], str]:
            def cell(account: NodeAccount) -> str:
                hold = account.actual.get(resource)
                total = sum(tier.amount for tier in hold.tiers if tier.label.startswith(prefixes)) if hold else 0
                return self._units.cell(resource, total if account.facts else None)

            return cell

        yield Column("KUBE", True), part("kubeReserved")
        yield Column("SYSTEM", True, "SYS"), part("systemReserved", "reservedSystemCPUs")
        yield Column("EVICTION", True, "EVICT"), part("eviction")
        yield (
            Column("PIDS", True),
            lambda a: f"{a.facts.running_pids}/{a.facts.max_pids}" if a.facts and a.facts.max_pids else "unknown",
        )

    def _cells(self, *, grouped: bool, plain: bool) -> Iterator[Cell]:
        """`plain` keeps one figure to a cell, for spreadsheets and scripts."""
        options, resource, cell = self._options, self._options.resource, self._units.cell
        if not grouped:
            yield Column("MODEL", spare=5), lambda a: a.provider.name if a.provider else "unknown"
        yield Column("CAPACITY", True, "CAP", 6), lambda a: cell(resource, a.capacity.get(resource, 0))
        yield Column("RESERVED", True, "RSVD", 1), lambda a: cell(resource, a.reserved(resource))
        if options.kubelet and not grouped:
            yield from self._kubelet_cells()
        if not grouped:
            yield Column("EXPECTED", plain), lambda a: self._expected(a, worded=not plain)
            if plain:
                yield Column("VERDICT"), lambda a: a.findings.get(resource, Finding("-")).verdict
        yield (Column("ALLOCATABLE", True, "ALLOC", 4), lambda a: cell(resource, a.allocatable.get(resource, 0)))
        yield (
            Column("REQUESTED", True),
            (lambda a: cell(resource, a.requested(resource))) if plain else self._requested,
        )
        yield Column("FREE", True), self._free(resource)
        if options.usage:
            for name in (MEMORY, CPU):
                column = Column(f"{_TITLES[name]}-USED", True, spare=int(name != resource))
                yield column, lambda a, r=name: cell(r, (a.usage or {}).get(r))  # type: ignore[misc]
        if options.wide:
            yield (Column("LIMITS", True), lambda a: cell(resource, a.tally and a.tally.limits.get(resource, 0)))
            yield (
                Column("OVERCOMMIT", True),
                lambda a: percent(a.tally and a.tally.limits.get(resource, 0), a.allocatable.get(resource, 0)),
            )
            yield (
                Column("NO-LIMIT", True),
                lambda a: str(a.tally.unbounded.get(resource, "-")) if a.tally else "unknown",
            )
        extended = sorted(
            {name for a in self._accounts for name, value in a.capacity.items() if value} - {*CHECKED, PODS}
        )
        for name in (*CHECKED, *(name for name in extended if options.wide or name.endswith("/gpu"))):
            if name != resource:
                title = _TITLES.get(name) or name.rpartition("/")[2].upper()
                yield (Column(f"{title}-FREE", True, title, 0 if name in (CPU, MEMORY) else 2), self._free(name))
        if plain:
            yield Column("PODS", True), lambda a: cell(PODS, a.requested(PODS))
            yield Column("SLOTS", True), lambda a: str(a.allocatable.get(PODS, 0))
            for qos in ("Guaranteed", "Burstable", "BestEffort"):
                yield Column(qos.upper(), True), lambda a, q=qos: cell(PODS, a.tally and a.tally.qos[q])  # type: ignore[misc]
        else:
            yield Column("PODS", True), self._slots
            yield (
                Column("QOS G/B/BE", True, "G/B/BE", 3),
                lambda a: "/".join(map(str, a.tally.qos.values())) if a.tally else "unknown",
            )
        if not grouped:
            for key in options.labels:
                yield Column(key.rpartition("/")[2].upper()), lambda a, k=key: _label(a.node, k)  # type: ignore[misc]
            if plain or any(map(self._note, self._accounts)):
                yield Column("NOTE"), self._note

    @staticmethod
    def _slots(account: Account) -> str:
        left = account.left(PODS)
        text = f"{account.tally.pods if account.tally else '?'}/{account.allocatable.get(PODS, 0)}"
        return styled(text, "bad" if left is not None and left <= 0 else "")

    def table(self, *, plain: bool = False) -> Table:
        cells = list(self._cells(grouped=bool(self._options.group_by), plain=plain))
        columns, makers = [column for column, _ in cells], [make for _, make in cells]
        if not self._options.group_by:
            return Table([Column("NAME"), *columns], [[a.name, *[make(a) for make in makers]] for a in self._accounts])
        rows = []
        for total, found, marked in groups(self._accounts, self._options.group_by):
            notes = sorted({mark for account in found for mark in account.marks})
            if drifting := sum(bool(account.drifts) for account in found):
                notes.append(f"{drifting} drift")
            note = styled(",".join(notes), "warn" * marked)
            rows.append([total.name, str(len(found)), *[make(total) for make in makers], note])
        title = self._options.group_by.rpartition("/")[2].upper()
        return Table([Column(title), Column("NODES", True), *columns, Column("NOTE")], rows)
