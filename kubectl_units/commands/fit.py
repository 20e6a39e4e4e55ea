"""`fit`: how many more replicas fit, where, and what runs out first."""

from kubectl_units.accounting import templates
from kubectl_units.accounting.requests import size_of
from kubectl_units.commands import flags, lookup, snapshot
from kubectl_units.commands.session import Session
from kubectl_units.errors import UnitsError
from kubectl_units.objects import selectors
from kubectl_units.objects.meta import Meta, Resources
from kubectl_units.objects.pod import Container, Pod, PodSpec
from kubectl_units.objects.workload import Workload
from kubectl_units.output.report import Report
from kubectl_units.quantity import CPU, MEMORY, Amounts, quantities
from kubectl_units.scheduling import packing
from kubectl_units.scheduling.evacuation import evacuate
from kubectl_units.scheduling.state import Cluster
from kubectl_units.views.fitting import Fitting

EXAMPLES = (
    "--cpu 250m --memory 1536Mi --demo",
    "deploy/web -n prod --replicas 5",
    "-f deployment.yaml",
    "--without topology.kubernetes.io/zone=zone-b --demo",
)


def configure(parser: flags.Parser) -> None:
    parser.names("KIND/NAME", "a workload or a pod to add replicas of")
    flags.add_manifests(parser)
    add = parser.add_argument
    add("--cpu", type=flags.amount_of(CPU), metavar="Q", help="the CPU request of one replica")
    add("--memory", type=flags.amount_of(MEMORY), metavar="Q", help="the memory request of one replica")
    add(
        "--request",
        type=flags.amounts,
        action="append",
        default=[],
        metavar="NAME=Q",
        help="any other request (repeatable)",
    )
    add("--replicas", type=flags.count, metavar="N", help="exit 1 if fewer than N fit")
    add(
        "--without",
        action="append",
        default=[],
        metavar="NODE|LABEL=VALUE",
        help="first move the pods off these nodes (repeatable)",
    )
    flags.add_selector(parser, "nodes")
    flags.add_output(parser)
    flags.add_cluster(parser)


def _sized(session: Session, requests: Amounts) -> templates.Planned:
    """A pod of the size asked for. If it would be refused for its limits, they are set to its requests."""
    for limits in ({}, quantities(requests)):
        container = Container("app", resources=Resources(limits, quantities(requests)))
        pod = Pod(Meta("replica"), PodSpec(containers=(container,)))
        planned = templates.plan(pod, session.namespace or "default", session.catalog)
        if not planned.refusals and not any(charge.unspecified for charge in planned.charges):
            break
    if limits:
        planned.notes.append("The namespace has rules for limits, so they are taken to equal the requests.")
    if added := size_of(planned.pod).requests.keys() - requests.keys():
        planned.notes.append(f"A LimitRange fills in the {' and '.join(sorted(added))} request.")
    return planned


def _subject(session: Session) -> tuple[templates.Planned | None, str]:
    args = session.args
    requests = {name: value for name, value in ((CPU, args.cpu), (MEMORY, args.memory)) if value is not None}
    for more in args.request:
        requests |= more
    names = lookup.targets(args.names)
    if bool(requests) + len(names) + bool(args.filename) > 1:
        raise UnitsError("give one thing to fit: a size, a workload or -f")
    if requests:
        return _sized(session, requests), ""
    if not (names or args.filename):
        if args.without and args.replicas is None:
            return None, ""
        raise UnitsError("say what to fit: --cpu and --memory, a workload such as deploy/web, or -f FILE")
    found = lookup.manifests(args.filename) if args.filename else [lookup.find(session, names[0])]
    titles = [f"{type(item).__name__}/{item.name}" for item in found]
    if len(found) > 1:
        raise UnitsError(f"fit counts one workload, and -f holds {len(found)}: {', '.join(titles[:5])}")
    subject, live = found[0], []
    if isinstance(subject, Workload) and names:
        live = lookup.pods_of(session, subject)
    elif isinstance(subject, Pod) and names:
        subject = subject.with_spec(node_name="")
    return templates.plan(subject, session.namespace or "default", session.catalog, live), titles[0]


def _removed(session: Session, cluster: Cluster) -> set[str]:
    names = set()
    for word in session.args.without:
        if "=" not in word:
            if (name := word.removeprefix("node/")) not in cluster.hosts:
                raise session.not_found("node", name, iter(cluster.hosts))
            names.add(name)
            continue
        wanted = selectors.parse(word)
        if not (found := {name for name, host in cluster.hosts.items() if selectors.matches(wanted, host.labels)}):
            raise UnitsError(f"no node has the label {word}")
        names |= found
    return names


def run(session: Session) -> Report:
    planned, title = _subject(session)
    allowed = selectors.parse(session.args.selector)
    cluster = snapshot.read(session)
    if cluster.pods_unknown:
        raise UnitsError(f"free room is unknown: {cluster.pods_unknown}")
    removed = _removed(session, cluster)
    evacuation = evacuate(cluster, removed) if removed else None
    packed = None
    if planned:
        quota = 0 if planned.refusals else min((charge.room for charge in planned.charges), default=None)
        unwanted = {name for name, host in cluster.hosts.items() if not selectors.matches(allowed, host.labels)}
        packed = packing.pack(planned.pod, cluster, quota=quota, removed=removed | unwanted)
        for warning in planned.warnings:
            session.warn(warning)
    view = Fitting(planned, title, packed, evacuation, sorted(removed), session.args.replicas, session.units)
    for reason in view.unchecked:
        session.warn(f"not checked: {reason}")
    notice = session.partial_notice()
    return Report(view.data, lambda: view.blocks(notice, wide=session.wide), view.table, view.status)
