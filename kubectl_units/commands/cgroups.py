"""`cgroups`: what the kernel enforces for a pod."""

from kubectl_units.accounting import admission, injection, templates
from kubectl_units.commands import flags, lookup
from kubectl_units.commands.session import Session
from kubectl_units.errors import Unavailable, UnitsError
from kubectl_units.objects.meta import Part
from kubectl_units.objects.pod import Pod
from kubectl_units.output.report import Report
from kubectl_units.quantity import MEMORY, amount
from kubectl_units.views import cgroup_values as view
lazy from kubectl_units.cluster import kubelet

EXAMPLES = ("api-5c7f9d8b6-x2k4p --demo", "web-0 -n prod --kubelet", "-f deployment.yaml --node-memory 16Gi")


def configure(parser: flags.Parser) -> None:
    parser.names("POD", "the pod to show (default: a summary of every pod in the namespace)")
    flags.add_manifests(parser)
    flags.add_selector(parser, "pods")
    add = parser.add_argument
    add(
        "--node-memory", type=flags.amount_of(MEMORY), metavar="Q", help="the node's memory capacity, for oom_score_adj"
    )
    add("--kubelet", action="store_true", help="add the live values and throttling (needs nodes/proxy)")
    flags.add_output(parser)
    flags.add_cluster(parser)


def _pods(session: Session) -> list[Pod]:
    args = session.args
    if not args.filename:
        named = [lookup.find_pod(session, word) for word in args.names]
        return named or sorted(
            session.source.pods(Part.ALL, session.namespace, selector=args.selector), key=lambda p: p.path
        )
    if args.names or args.kubelet:
        raise UnitsError("-f is for pods that do not run yet, so it goes with neither a name nor --kubelet")
    bare = (templates.pod_of(found, args.namespace or "default") for found in lookup.manifests(args.filename))
    return [admission.with_defaults(injection.with_gcsfuse(pod)) for pod in bare]


def _node_memory(session: Session, names: set[str]) -> dict[str, int]:
    if not names or session.args.node_memory:
        return {}
    nodes = session.source.nodes(name=min(names) if len(names) == 1 else "")
    found = session.optional(nodes, "oom_score_adj of Burstable pods is unknown") or []
    return {node.name: amount(MEMORY, node.status.capacity.get(MEMORY, 0)) for node in found}


def _ask_kubelets(session: Session, subjects: list[view.Subject], nodes: set[str]) -> None:
    source = session.source
    answers = kubelet.ask_each(
        nodes, lambda node: (kubelet.configuration(source, node), kubelet.cadvisor(source, node))
    )
    for subject in subjects:
        pod = subject.pod
        answer = answers.get(pod.node, Unavailable("the pod has no node"))
        if isinstance(answer, Unavailable):
            session.warn(f"live values are unknown: {answer}")
            continue
        subject.config = answer[0]
        subject.live = {key[2]: values for key, values in answer[1].items() if key[:2] == (pod.namespace, pod.name)}
        if not subject.live:
            session.warn(f"the kubelet of {pod.node} reports no cgroup for {pod.path}")


def run(session: Session) -> Report:
    args, pods = session.args, _pods(session)
    nodes = set() if args.filename else {pod.node for pod in pods if pod.node}
    memory = _node_memory(session, nodes)
    subjects = [view.Subject(pod, args.node_memory or memory.get(pod.node)) for pod in pods]
    if args.kubelet:
        _ask_kubelets(session, subjects, nodes)
    detailed = args.names or args.filename
    return Report(
        lambda: view.data(subjects),
        lambda: view.details(subjects, session.units) if detailed else view.summary(subjects, session.scope),
        lambda: view.records(subjects),
    )
