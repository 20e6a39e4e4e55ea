"""`nodes`: what each node holds back, whether that is right, and what is left."""

from collections.abc import Callable, Iterable
from typing import Any

from kubectl_units.accounting import ledger
from kubectl_units.accounting.headroom import Tally, tally_by_node
from kubectl_units.accounting.ledger import NodeAccount
from kubectl_units.accounting.usage import used
from kubectl_units.cluster import kubelet
from kubectl_units.commands import flags
from kubectl_units.commands.session import Session
from kubectl_units.errors import Unavailable, UnitsError, did_you_mean
from kubectl_units.objects.meta import Part
from kubectl_units.objects.node import Node
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.usage import NodeMetrics
from kubectl_units.output.report import Block, Report
from kubectl_units.quantity import CPU, DISK, MEMORY, PODS, plural
from kubectl_units.reservations.providers import ALIASES, PROVIDERS
from kubectl_units.views import node_data, node_detail, node_summary, node_table

EXAMPLES = ("--demo", "pool-a-1 --demo", "--group-by zone --sort-by free", "--over 90 --resource cpu", "--check")

# Each puts first the node that needs attention.
_ORDERS: dict[str, Callable[[NodeAccount, str], Any]] = {
    "name": lambda account, resource: account.name,
    "free": lambda account, resource: account.left(resource) or 0,
    "percent": lambda account, resource: -account.share(resource),
    "requested": lambda account, resource: -(account.requested(resource) or 0),
    "capacity": lambda account, resource: -account.capacity.get(resource, 0),
    "reserved": lambda account, resource: -account.reserved(resource),
    "allocatable": lambda account, resource: -account.allocatable.get(resource, 0),
    "usage": lambda account, resource: -(account.usage or {}).get(resource, 0),
    "cpu": lambda account, resource: account.left(CPU) or 0,
    "memory": lambda account, resource: account.left(MEMORY) or 0,
    "disk": lambda account, resource: account.left(DISK) or 0,
    "pods": lambda account, resource: -(account.requested(PODS) or 0),
}
_SPELLINGS = {".metadata.name": "name", "headroom": "free", "requests": "requested", "used": "usage"}


def configure(parser: flags.Parser) -> None:
    parser.names("NAME...", "show the whole subtraction for these nodes")
    flags.add_selector(parser, "nodes")
    flags.add_label_columns(parser)
    add = parser.add_argument
    add(
        "--resource", type=flags.resource_name, default=MEMORY, help="the resource of the main columns (default memory)"
    )
    add("--sort-by", **flags.choice(_ORDERS, _SPELLINGS), default="name", help=", ".join(_ORDERS))
    add("--group-by", metavar="LABEL", help="sum by a label, or by pool, zone or type")
    add("--over", type=flags.percentage, metavar="PERCENT", help="only nodes requested past this share of allocatable")
    add("--check", action="store_true", help="exit 1 if a node drifts from its model")
    add("--provider", **flags.choice(PROVIDERS, ALIASES), help=f"skip detection: {', '.join(PROVIDERS)}")
    add("--kubelet-config", metavar="FILE", help="check against this KubeletConfiguration")
    add("--kubelet", action="store_true", help="ask each kubelet for its settings (needs nodes/proxy)")
    add("--usage", action="store_true", help="add live usage from metrics.k8s.io")
    flags.add_output(parser)
    flags.add_cluster(parser)


def _named_nodes(session: Session) -> list[Node]:
    source = session.source
    names = dict.fromkeys(word.partition("/")[2] or word for word in session.args.names)
    nodes = []
    for name, found in [(name, source.nodes(name=name, selector=session.args.selector)) for name in names]:
        if not name or not (matches := list(found)):
            raise session.not_found("node", name, (node.name for node in source.nodes()))
        nodes += matches
    return nodes


def _count_pods(session: Session, accounts: list[NodeAccount], pods: Iterable[Pod]) -> int:
    """Returns how many pods wait for a node."""
    try:
        tallies = tally_by_node(pods)
    except Unavailable as error:
        session.warn(f"headroom is unknown: {error}")
        return 0
    for account in accounts:
        account.tally = tallies.pop(account.name, None) or Tally()
    waiting = tallies.pop("", Tally()).pods
    if tallies and not session.args.selector:
        lost = plural(sum(tally.pods for tally in tallies.values()), "pod")
        session.warn(f"not counted: {lost} bound to a node that does not exist, such as {next(iter(tallies))}")
    return waiting


def _ask_kubelets(session: Session, accounts: list[NodeAccount]) -> None:
    answers = kubelet.ask_each((a.name for a in accounts), lambda name: kubelet.facts(session.source, name))
    failures: dict[str, list[str]] = {}
    for account in accounts:
        if isinstance(answer := answers[account.name], Unavailable):
            failures.setdefault(str(answer), []).append(account.name)
        else:
            account.facts = answer
    for cause, names in failures.items():
        others = f" and {len(names) - 1} more" * (len(names) > 1)
        session.warn(f"the kubelet settings of {names[0]}{others} are unknown: {cause}")


def _status(accounts: list[NodeAccount], session: Session) -> int:
    verdicts = {finding.verdict for account in accounts for finding in account.findings.values()}
    if verdicts <= {"unknown"}:
        session.warn("no node could be judged: pass --provider or --kubelet-config")
        return 2
    return int("drift" in verdicts)


def run(session: Session) -> Report:
    args = session.args
    config = kubelet.from_file(args.kubelet_config) if args.kubelet_config else None
    source, nodes = session.source, None
    metrics = source.listing(NodeMetrics) if args.usage or args.sort_by == "usage" else None
    if args.names:
        nodes = _named_nodes(session)
        reads = [source.pods(Part.IDENTITY, node=node.name) for node in nodes]
    else:
        reads = [source.pods(Part.SIZE)]
    # The models run while the server is still encoding the pods.
    provider = PROVIDERS.get(args.provider)
    accounts = [ledger.open_account(node, provider, config) for node in nodes or source.nodes(selector=args.selector)]
    pods: Iterable[Pod] = reads[0]
    if args.names:
        pods = session.optional((pod for read in reads for pod in read), "headroom is unknown") or []
    waiting = 0 if args.names and session.warnings else _count_pods(session, accounts, pods)

    known = {name for account in accounts for name in account.capacity} | {CPU, MEMORY, DISK, PODS}
    if args.resource not in known:
        raise UnitsError(f'no node has the resource "{args.resource}"{did_you_mean(args.resource, known)}')
    if metrics is not None:
        args.usage = True
        usage = {found.name: used([found.usage]) for found in session.optional(metrics, "usage is unknown") or ()}
        for account in accounts:
            account.usage = usage.get(account.name)
    if args.over is not None:
        accounts = [
            account for account in accounts if account.tally is None or account.share(args.resource) > args.over
        ]
    if args.kubelet:
        _ask_kubelets(session, accounts)
    accounts.sort(key=lambda account: (_ORDERS[args.sort_by](account, args.resource), account.name))

    options = node_table.Options(
        args.resource, session.wide, args.label_columns, args.group_by, args.usage, args.kubelet
    )
    notice, units = session.partial_notice(), session.units

    def blocks() -> Iterable[Block]:
        if args.names:
            return node_detail.blocks(accounts, list(pods), args.resource, notice, units)
        filtered = bool(args.selector) or args.over is not None
        return node_summary.blocks(accounts, options, units, notice, waiting, checking=args.check, filtered=filtered)

    return Report(
        lambda: node_data.data(accounts, options, units),
        blocks,
        lambda: node_table.NodeTable(accounts, options, units).table(plain=args.output == "csv"),
        _status(accounts, session) if args.check else 0,
    )
