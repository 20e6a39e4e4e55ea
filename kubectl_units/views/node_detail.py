"""One node's whole subtraction, from the machine's size down to what is free."""

from collections.abc import Iterator

from kubectl_units.accounting.ledger import NodeAccount
from kubectl_units.accounting.requests import size_of
from kubectl_units.objects.pod import Pod
from kubectl_units.output.report import GAP, Block, Column, Table, Text, Verbatim, headline, styled
from kubectl_units.quantity import CPU, DISK, MEMORY, PID, PODS, Exact, Units, plural
from kubectl_units.reservations import check
from kubectl_units.views.node_summary import drift_text

_BAR_WIDTH = 50
_RESERVERS_SHOWN = 5


def _bar(parts: list[tuple[str, int]]) -> str:
    whole, text, reached = sum(max(0, size) for _, size in parts), "", 0
    for symbol, size in parts:
        reached += max(0, size)
        text = text.ljust(reached * _BAR_WIDTH // max(1, whole), symbol)
    return f"[{text}]"


def _reservation_lines(account: NodeAccount, resource: str) -> Iterator[tuple[str, Exact]]:
    finding = account.findings.get(resource)
    # The kubelet's own settings are the truth; without them, the model's tiers are the best account.
    hold = account.actual.get(resource) or (finding and finding.hold)
    lines = [(tier.label, tier.amount) for tier in hold.tiers] if hold else []
    if resource == MEMORY and (pages := check.hugepages(account.capacity)):
        lines.append(("hugepages", pages))
    yield from lines
    rest = account.reserved(resource) - sum(size for _, size in lines)
    if not hold and rest:
        yield "reserved", rest
    elif not -check.TOLERANCE.get(resource, 0) <= rest <= check.TOLERANCE.get(resource, 0):
        yield styled("not explained by the lines above", "bad"), rest


def _verdict(account: NodeAccount, resource: str, units: Units) -> str:
    finding = account.findings.get(resource)
    if finding is None:
        return ""
    if finding.verdict == "unknown":
        return f"Not checked: {finding.reason}."
    if finding.verdict == "drift":
        return styled(f"DRIFT: it {drift_text(account, resource, units)}.", "bad")
    details = "; ".join(filter(None, (finding.variant, finding.hold.inferred if finding.hold else "")))
    return styled(f"Matches the model ({details})." if details else "Matches the model.", "good")


def _resource(account: NodeAccount, pods: list[Pod], resource: str, units: Units) -> Iterator[Block]:
    rows: list[list[str]] = []

    def line(sign: str, label: str, value: Exact | None) -> None:
        if sign == "-" and value is not None and value < 0:
            sign, value = "+", -value
        rows.append([sign, styled(label, "bold") if sign == "=" else label, units.cell(resource, value)])

    capacity, finding = account.capacity.get(resource, 0), account.findings.get(resource)
    size = finding.hold.machine_size if finding and finding.hold else None
    if size and size > capacity:
        line("", "disk size" if resource == DISK else "machine size", size)
        line("-", "partitions and filesystem" if resource == DISK else "kept by the kernel", size - capacity)
    line("=" if rows else "", "capacity", capacity)
    for label, value in _reservation_lines(account, resource):
        line("-", label, value)
    line("=", "allocatable", account.allocatable.get(resource, 0))
    daemons, others = ([p for p in pods if (p.owner_kind == "DaemonSet") == wanted] for wanted in (True, False))
    held = [
        len(some) if resource == PODS else sum(size_of(p).requests.get(resource, 0) for p in some)
        for some in (daemons, others)
    ]
    if account.tally:
        line("-", f"DaemonSets ({plural(len(daemons), 'pod')})", held[0])
        line("-", f"other pods ({len(others)})", held[1])
    line("=", "free", left := account.left(resource))
    if account.usage and resource in account.usage:
        line("", "in use now", account.usage[resource])

    yield headline(resource if units.name(resource) == "count" else f"{resource}, in {units.name(resource)}")
    if left is not None:
        parts = [("#", account.reserved(resource)), ("D", held[0]), ("=", held[1]), (".", left)]
        yield Verbatim([_bar(parts)], indent=2)
    yield Table([Column(""), Column(""), Column("", True)], rows, indent=2)
    if verdict := _verdict(account, resource, units):
        yield Text(verdict, indent=2)


def _reservers(pods: list[Pod], first: str, units: Units) -> Table:
    names = list(dict.fromkeys((first, MEMORY, CPU, DISK)))
    largest = sorted(pods, key=lambda pod: ([-size_of(pod).requests.get(name, 0) for name in names], pod.path))
    rows = [
        [pod.path, *(units.cell(name, size_of(pod).requests.get(name, 0)) for name in names), size_of(pod).qos]
        for pod in largest[:_RESERVERS_SHOWN]
    ]
    titles = [Column("DISK" if name == DISK else name.upper(), True) for name in names]
    return Table([Column("BIGGEST RESERVERS"), *titles, Column("QOS", spare=1)], rows)


def _pids(account: NodeAccount) -> Iterator[Text]:
    finding, facts = account.actual.get(PID), account.facts
    if facts:
        limit = facts.config.pod_pids_limit
        in_use = (
            f"{facts.running_pids:,} of {facts.max_pids:,} in use; " if facts.max_pids and facts.running_pids else ""
        )
        each = f"at most {limit:,} a pod" if limit > 0 else "no limit for a pod"
        yield Text(f"PIDs: {in_use}{int(finding.total) if finding else 0:,} reserved; {each}.")


def _node(account: NodeAccount, pods: list[Pod], first: str, notice: list[Text], units: Units) -> Iterator[Block]:
    free = account.free
    shown = {name: free.get(name, 0) for name in dict.fromkeys((first, MEMORY, CPU, PODS))} if free else {}
    room = f"has {units.listed(shown)} free" if shown else "has an unknown amount free"
    state = f", but is {' and '.join(account.marks)}" * bool(account.marks)
    drift = f"; its {' and '.join(account.drifts)} reservation drifts" * bool(account.drifts)
    yield headline(f"{account.name} {room}{state}{drift}.")
    yield from notice
    taints = ", ".join(map(str, account.node.hard_taints))
    model = f"Model: {account.provider.name if account.provider else 'unknown'}."
    yield Text(model + f" Taints: {taints}." * bool(taints) + " Bars: # reserved, D DaemonSets, = other pods, . free.")
    extended = sorted(name for name, value in account.capacity.items() if value)
    for resource in dict.fromkeys((first, MEMORY, CPU, DISK, PODS, *extended)):
        if resource in account.capacity:
            yield from (GAP, *_resource(account, pods, resource, units))
    yield from _pids(account)
    if pods:
        yield from (GAP, _reservers(pods, first, units))


def blocks(
    accounts: list[NodeAccount], pods: list[Pod], first: str, notice: list[Text], units: Units
) -> Iterator[Block]:
    for number, account in enumerate(accounts):
        yield from [GAP] * bool(number)
        yield from _node(account, [pod for pod in pods if pod.node == account.name], first, notice, units)
