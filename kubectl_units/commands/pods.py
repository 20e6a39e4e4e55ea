"""`pods`: what each pod really reserves, and its QoS class."""

from collections.abc import Callable
from typing import Any

from kubectl_units.accounting.requests import QOS_CLASSES, size_of
from kubectl_units.accounting.usage import eviction_rank, pod_usage
from kubectl_units.commands import flags, lookup
from kubectl_units.commands.session import Session
from kubectl_units.objects.meta import Part
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.usage import PodMetrics
from kubectl_units.output.report import Report
from kubectl_units.quantity import CPU, DISK, MEMORY, Amounts
from kubectl_units.views import pod_table

EXAMPLES = (
    "-n prod --demo",
    "report-7d9 --demo",
    "-A --group-by workload",
    "--node pool-a-1 --usage --sort-by eviction --demo",
)

_ORDERS: dict[str, Callable[[Pod, Amounts | None], Any]] = {
    "name": lambda pod, usage: 0,
    "memory": lambda pod, usage: -size_of(pod).requests.get(MEMORY, 0),
    "cpu": lambda pod, usage: -size_of(pod).requests.get(CPU, 0),
    "disk": lambda pod, usage: -size_of(pod).requests.get(DISK, 0),
    "limit": lambda pod, usage: -size_of(pod).limits.get(MEMORY, 0),
    "qos": lambda pod, usage: size_of(pod).qos,
    "node": lambda pod, usage: pod.node,
    "usage": lambda pod, usage: -(usage or {}).get(MEMORY, 0),
    "eviction": eviction_rank,
}
_SPELLINGS = {".metadata.name": "name", "namespace": "name", ".spec.nodename": "node", "mem": "memory", DISK: "disk"}


def configure(parser: flags.Parser) -> None:
    parser.names("NAME...", "show the whole addition for these pods")
    flags.add_selector(parser, "pods")
    flags.add_label_columns(parser)
    add = parser.add_argument
    add("--node", help="only pods on this node, in every namespace unless -n is given")
    add("--qos", **flags.choice(QOS_CLASSES), help="only pods of this class")
    add("--containers", action="store_true", help="one row a container")
    add("--sort-by", **flags.choice(_ORDERS, _SPELLINGS), default="name", help=", ".join(_ORDERS))
    add("--group-by", **flags.choice(pod_table.GROUPS), help="sum the pods of each")
    add("--usage", action="store_true", help="add live usage from metrics.k8s.io")
    flags.add_output(parser)
    flags.add_cluster(parser)


def run(session: Session) -> Report:
    args, source = session.args, session.source
    if args.node and not args.namespace:
        args.all_namespaces = True
    namespace, eviction = session.namespace, args.sort_by == "eviction"
    reading = source.listing(PodMetrics, namespace) if args.usage or args.sort_by in ("usage", "eviction") else None
    if args.names:
        pods = [lookup.find_pod(session, word) for word in args.names]
    else:
        parts = Part.IDENTITY | (Part.PLACEMENT | Part.HISTORY if eviction else Part.SIZE)
        if args.label_columns or args.group_by == "workload" or session.wide:
            parts |= Part.LABELS
        pods = list(source.pods(parts, namespace, selector=args.selector, node=args.node))
    if args.qos:
        pods = [pod for pod in pods if size_of(pod).qos == args.qos]
    metrics = None
    if reading is not None:
        metrics = {found.path: found for found in session.optional(reading, "usage is unknown") or ()}
    if eviction and not metrics:
        session.warn("the eviction order needs usage, so pods are listed by name")
        args.sort_by, eviction = "name", False
    if not args.names:
        pods.sort(key=lambda pod: (pod.metadata.namespace, pod.metadata.name))
    if args.sort_by != "name":
        pods.sort(key=lambda pod: _ORDERS[args.sort_by](pod, pod_usage(metrics.get(pod.path)) if metrics else None))
    options = pod_table.Options(
        session.wide or bool(args.names),
        args.label_columns,
        args.containers,
        args.group_by,
        not namespace,
        metrics,
        eviction,
    )
    view = pod_table.PodTable(pods, options, session.units)
    return Report(
        lambda: view.data(detailed=bool(args.names)),
        view.additions if args.names else lambda: view.blocks(session.scope),
        view.table,
    )
