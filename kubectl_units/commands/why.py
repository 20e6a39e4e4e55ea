"""`why`: why a pod is not scheduled, and the smallest change that fixes it."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property

from kubectl_units.accounting import templates
from kubectl_units.commands import flags, lookup, snapshot
from kubectl_units.commands.session import Session
from kubectl_units.errors import Unavailable, UnitsError
from kubectl_units.objects.meta import Part, condition
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.policy import Event, ResourceQuota
from kubectl_units.objects.usage import PodMetrics
from kubectl_units.objects.workload import Workload
from kubectl_units.output.report import Block, Report, Text, headline
from kubectl_units.quantity import plural
from kubectl_units.scheduling import creation, explain, twins
from kubectl_units.scheduling.finding import BLOCKED, Explanation
from kubectl_units.scheduling.state import Cluster
from kubectl_units.views import explanation as view
from kubectl_units.views.explanation import Answer

EXAMPLES = ("report-7d9 --demo", "-n prod", "deploy/web -n prod", "-A -o wide", "-f deployment.yaml")


def configure(parser: flags.Parser) -> None:
    parser.names("POD | KIND/NAME", "what to explain (default: every waiting pod in the namespace)")
    flags.add_manifests(parser)
    flags.add_selector(parser, "waiting pods")
    parser.add_argument("--usage", action="store_true", help="say what the pods that hold the room really use")
    flags.add_output(parser)
    flags.add_cluster(parser)


def _last_message(pod: Pod, events: Callable[[], list[Event]]) -> tuple[str, str]:
    """What the scheduler said, and when."""
    scheduled = condition(pod.status.conditions, "PodScheduled")
    if not (scheduled and scheduled.message):
        return "", ""
    # The condition's time is that of the first failure; an event has that of the latest.
    same = (
        event.last_seen
        for event in events()
        if (event.namespace, event.involved_object.name) == (pod.namespace, pod.name)
        and scheduled.message.startswith(event.message.removesuffix(" ..."))
    )
    return scheduled.message, max(next(same, ""), scheduled.last_transition_time or "")


class _Inquiry:
    def __init__(self, session: Session) -> None:
        self._session = session

    @cached_property
    def _cluster(self) -> Cluster | Unavailable:
        try:
            return snapshot.read(self._session)
        except Unavailable as error:
            self._session.warn(f"nodes are unknown: {error}")
            return error

    def _explain(self, pod: Pod) -> Explanation:
        session = self._session
        if isinstance(self._cluster, Unavailable):
            return explain.without_nodes(pod, str(self._cluster), session.units)
        return explain.explain(pod, self._cluster, with_usage=session.args.usage)

    def events(self, namespace: str | None, reason: str, name: str = "") -> Callable[[], list[Event]]:
        """Starts a read, whose result has the newest first. Events only add detail, so they may be forbidden."""
        fields = f"reason={reason}" + f",involvedObject.name={name}" * bool(name)
        reading = self._session.source.listing(Event, namespace, fields=fields)

        @cache
        def finish() -> list[Event]:
            try:
                found = [e for e in reading if e.reason == reason and name in ("", e.involved_object.name)]
            except Unavailable:
                return []
            return sorted(found, key=lambda event: event.last_seen, reverse=True)

        return finish

    def pods(self, pods: list[Pod]) -> Iterator[Answer]:
        waiting = []
        for pod in sorted(pods, key=lambda pod: pod.path):
            if done := explain.settled(pod):
                yield Answer(done, [pod])
            else:
                waiting.append(pod)
        if not (groups := twins.identical(waiting)):
            return
        first = groups[0][0]
        namespace, name = (first.namespace, first.name) if len(groups) == 1 else (self._session.namespace, "")
        events = self.events(namespace, "FailedScheduling", name)
        # Output with an entry for each pod has to name that pod's own claims.
        args = self._session.args
        prose = args.output in ("table", "wide", "markdown") and not args.no_headers
        if prose and len(groups) > 1 and isinstance(self._cluster, Cluster):
            groups = twins.with_like_claims(groups, self._cluster)
        for group in groups:
            yield Answer(self._explain(group[0]), group, "", *_last_message(group[0], events))

    def planned(self, source: Pod | Workload, live: list[Pod], missing: int = 1, said: str = "") -> Answer:
        session = self._session
        planned = templates.plan(source, session.namespace or "default", session.catalog, live)
        for warning in planned.warnings:
            session.warn(warning)
        quotas = session.catalog.optional(ResourceQuota, planned.pod.namespace)
        found = creation.refused(planned, missing, said, quotas, session.units)
        if found is None:
            found = self._explain(planned.pod)
            found.notes += planned.notes
        if isinstance(source, Pod):
            return Answer(found, [planned.pod], planned.pod.name)
        if found.verdict == "fits" and source.wanted > 1 and session.args.filename:
            found.notes.append(f"That is for one pod: `fit -f` with --replicas {source.wanted} checks them all.")
        return Answer(found, [planned.pod], f"A new pod of {source.title}")

    def _complaint(self, creator: Workload) -> str:
        failure = condition(creator.status.conditions, "ReplicaFailure")
        if failure or creator.PLURAL in ("replicasets", "deployments"):
            return failure.message if failure and failure.status == "True" else ""
        events = self.events(creator.namespace, "FailedCreate", creator.name)()
        return next((event.message for event in events if event.involved_object.kind == type(creator).__name__), "")

    def workload(self, workload: Workload) -> list[Answer]:
        catalog, pods = self._session.catalog, lookup.pods_of(self._session, workload)
        creator = templates.creator(workload, catalog)
        missing = creator.wanted - sum(not pod.terminating for pod in templates.owned(creator, pods))
        answers = list(self.pods([pod for pod in pods if not pod.node]))
        if missing > 0 or not pods:
            answer = self.planned(workload, pods, max(1, missing), self._complaint(creator) if missing > 0 else "")
            if missing > 0 and answer.explanation.verdict in ("fits", "unknown"):
                note = f"Its controller has yet to create {plural(missing, 'pod')}; no quota or LimitRange objects."
                answer.explanation.notes.append(note)
            # A StatefulSet holds its later pods back for as long as one waits.
            if not answers or answer.explanation.verdict == "not-created":
                answers.insert(0, answer)
        if answers:
            return answers
        summary = f"has every pod scheduled ({len(pods)}, on {plural(len({pod.node for pod in pods}), 'node')})"
        return [Answer(Explanation(pods[0], "scheduled", summary), pods, workload.title)]


def _nothing_waits(session: Session, inquiry: _Inquiry) -> list[Block]:
    blocks: list[Block] = [headline(f"No pod is waiting for a node in {session.scope}.", "good")]
    refused = {event.involved_object: None for event in inquiry.events(session.namespace, "FailedCreate")()}
    for owner in list(refused)[:5]:
        command = f"kubectl units why {owner.kind.lower()}/{owner.name} -n {owner.namespace}"
        blocks.append(Text(f"{owner.kind}/{owner.name} recently failed to create a pod: see `{command}`."))
    return blocks


def run(session: Session) -> Report:
    args = session.args
    if args.names and args.filename:
        raise UnitsError("give either a name or -f, not both")
    manifests = lookup.manifests(args.filename) if args.filename else []
    named = [lookup.find(session, word) for word in lookup.targets(args.names)]
    waiting = (
        None
        if named or manifests
        else session.source.pods(Part.ALL, session.namespace, selector=args.selector, node="")
    )
    pods = [pod for pod in waiting or () if not pod.terminating]
    inquiry = _Inquiry(session)
    if args.usage:
        session.optional(session.source.listing(PodMetrics, session.namespace, name="-"), "usage is unknown")
    answers = [inquiry.planned(manifest, []) for manifest in manifests]
    answers += inquiry.pods(pods)
    for target in named:
        answers += inquiry.pods([target]) if isinstance(target, Pod) else inquiry.workload(target)
    verdicts = {answer.explanation.verdict for answer in answers}
    notice = session.partial_notice() if any(answer.explanation.blockers for answer in answers) else []
    with_namespace = not (session.namespace or named)
    return Report(
        lambda: view.data(answers),
        lambda: (
            view.blocks(answers, with_namespace, notice, wide=session.wide)
            if answers
            else _nothing_waits(session, inquiry)
        ),
        lambda: view.records(answers),
        1 if verdicts & set(BLOCKED) else 2 if verdicts == {"unknown"} else 0,
    )
