"""What `nodes` says around its table: the answer above it, and totals and drift below."""

from collections.abc import Iterator

from kubectl_units.accounting import ledger
from kubectl_units.accounting.ledger import NodeAccount
from kubectl_units.output.report import GAP, Block, Column, Table, Text, headline
from kubectl_units.quantity import CPU, MEMORY, Units, plural
from kubectl_units.reservations import causes
from kubectl_units.views.node_table import NodeTable, Options

_DRIFTS_SHOWN = 10


def drift_text(account: NodeAccount, resource: str, units: Units) -> str:
    finding = account.findings[resource]
    cause = causes.cause(resource, finding, account.capacity.get(resource, 0), account.actual.get(resource), units)
    return f"{causes.describe(resource, finding, units)}: {cause}"


def _room(accounts: list[NodeAccount], resource: str, units: Units) -> str:
    usable = [account for account in accounts if not account.marks]
    nodes = plural(len(usable), "usable node")
    if any(account.tally is None for account in accounts):
        offered = units.of(resource, sum(account.allocatable.get(resource, 0) for account in usable))
        return f"Free room is unknown, as the pods could not be read; {offered} is allocatable on {nodes}."
    # An overcommitted node does not take room away from the others.
    free = units.of(resource, sum(max(0, account.left(resource) or 0) for account in usable))
    if (best := ledger.roomiest(usable, resource)) is None:
        return f"{free} free on {nodes}; no pod that asks for any fits."
    names = (resource, MEMORY if resource == CPU else CPU)
    largest = " and ".join(units.text(name, max(0, best.left(name) or 0)) for name in names)
    return f"{free} free on {nodes}; the largest pod that fits asks for {largest}."


def _check(accounts: list[NodeAccount]) -> Text:
    total, drifting = len(accounts), sum(bool(account.drifts) for account in accounts)
    unjudged = sum(all(f.verdict == "unknown" for f in account.findings.values()) for account in accounts)
    rest = f"; {unjudged} could not be judged." if unjudged else "."
    if drifting:
        return headline(f"Drift on {drifting} of {plural(total, 'node')}{rest}", "bad")
    return headline(f"No drift on {total - unjudged} of {plural(total, 'node')}{rest}", "warn" if unjudged else "good")


def _footer(accounts: list[NodeAccount], options: Options, units: Units, waiting: int) -> Iterator[Block]:
    resource, total = options.resource, ledger.summed("", accounts)
    yield Text(
        f"Columns up to FREE are {resource}; other resources show what is free. Bytes in {units.label}, CPU in cores."
    )
    figures = {
        "capacity": total.capacity.get(resource, 0),
        "reserved": total.reserved(resource),
        "allocatable": total.allocatable.get(resource, 0),
        "requested": total.requested(resource),
    }
    yield Text(f"In all: {', '.join(f'{units.cell(resource, value)} {word}' for word, value in figures.items())}.")
    if best := ledger.roomiest(accounts, resource):
        yield Text(f"The largest gap is on {best.name}.")
    marked = [account for account in accounts if account.marks]
    if marked and total.tally:
        room = units.text(resource, sum(max(0, account.left(resource) or 0) for account in marked))
        kinds = ", ".join(sorted({mark for account in marked for mark in account.marks}))
        yield Text(f"Another {room} is free on {plural(len(marked), 'node')} that most pods cannot use ({kinds}).")
    if waiting:
        yield Text(f"{plural(waiting, 'pod')} without a node: `kubectl units why -A` explains.")
    drifts = [(account, name) for account in accounts for name in account.drifts]
    if shown := drifts if options.wide else drifts[:_DRIFTS_SHOWN]:
        rows = [[account.name, drift_text(account, name, units)] for account, name in shown]
        yield GAP
        yield Table([Column("NODE"), Column("DRIFT")], rows, wrap_last=True)
    if len(drifts) > len(shown):
        yield Text(f"And {len(drifts) - len(shown):,} more (see -o wide).")


def blocks(
    accounts: list[NodeAccount],
    options: Options,
    units: Units,
    notice: list[Text],
    waiting: int,
    *,
    checking: bool,
    filtered: bool,
) -> Iterator[Block]:
    if not accounts:
        yield headline("No node matches." if filtered else "The cluster has no nodes.")
        return
    yield _check(accounts) if checking else headline(_room(accounts, options.resource, units))
    yield from (*notice, GAP)
    yield NodeTable(accounts, options, units).table()
    yield GAP
    yield from _footer(accounts, options, units, waiting)
