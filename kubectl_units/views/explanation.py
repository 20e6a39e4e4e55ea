"""The answer to `why`, as text and as data."""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from kubectl_units.accounting.requests import as_declared, size_of
from kubectl_units.objects.pod import Pod
from kubectl_units.output.report import GAP, Block, Column, Table, Text, headline, styled
from kubectl_units.quantity import plural
from kubectl_units.scheduling import message, wording
from kubectl_units.scheduling.claims import has_claims
from kubectl_units.scheduling.filters import Blocker
from kubectl_units.scheduling.finding import BLOCKED, Explanation

_NODES_SHOWN = 5


class Answer(msgspec.Struct):
    """One explanation, and the pods that it holds for."""

    explanation: Explanation
    pods: list[Pod]
    title: str = ""  # for pods that do not exist yet
    said: str = ""  # the scheduler's last message
    said_at: str = ""

    @property
    def name(self) -> str:
        twin = "other replica" if has_claims(self.pods[0]) else "identical pod"
        others = f" (like {plural(len(self.pods) - 1, twin)})" * (len(self.pods) > 1)
        return self.title or self.pods[0].name + others

    @property
    def age(self) -> int | None:
        try:
            return max(0, int(time.time() - datetime.fromisoformat(self.said_at[:19] + "+00:00").timestamp()))
        except ValueError:
            return None


def _ago(seconds: int | None) -> str:
    if seconds is None:
        return "at an unknown time"
    size, unit = next(((s, u) for s, u in ((86400, "d"), (3600, "h"), (60, "m")) if seconds >= 2 * s), (1, "s"))
    return f"{seconds // size}{unit} ago"


def _tone(verdict: str) -> str:
    return "bad" if verdict in BLOCKED else "warn" if verdict == "unknown" else "good"


def _nodes(found: Explanation, wide: bool) -> Iterator[Block]:
    blockers = list(found.blockers.items())
    # For a DaemonSet's pod only its own node matters.
    relevant = [entry for entry in blockers if not (entry[1] and entry[1][0].detail.startswith("the pod is pinned"))]
    shown = blockers if wide else relevant[:_NODES_SHOWN]
    rows = [[name, "; ".join(blocker.detail for blocker in own) or "nothing"] for name, own in shown]
    yield from (GAP, Table([Column("NODE"), Column("BLOCKED BY")], rows, indent=2, wrap_last=True))
    if rest := relevant[len(shown) :]:
        counts = Counter(reason for _, own in rest for reason in dict.fromkeys(map(wording.label, own)) or ["nothing"])
        reasons = ", ".join(f"{count:,} by {reason}" for reason, count in counts.most_common())
        yield Text(f"And {plural(len(rest), 'more node')}: {reasons} (-o wide lists all).", indent=2)


def _answer(answer: Answer, with_namespace: bool, notice: list[Text], wide: bool) -> Iterator[Block]:
    found = answer.explanation
    place = f"{found.pod.namespace}/" * (with_namespace and not answer.title)
    yield headline(f"{place}{answer.name} {found.summary.rstrip('.')}.", _tone(found.verdict))
    yield from (*notice, *map(Text, found.notes))
    if found.blockers and (wide or found.verdict != "fits"):
        yield from _nodes(found, wide)
    if found.fixes:
        one_only = ", for one pod" * (len(answer.pods) > 1)
        yield from (
            GAP,
            Text(styled(f"{'Any one of these' if len(found.fixes) > 1 else 'This'} fixes it{one_only}:", "bold")),
        )
        yield from (Text(fix.text, indent=2, bullet=True) for fix in found.fixes)
    elif found.verdict in ("needs-room", "too-big", "barred") and found.blockers and not found.unchecked:
        yield from (GAP, Text("No safe fix was found: it takes a change to what blocks it, above."))
    closing = [f"Not checked: {reason}." for reason in found.unchecked]
    if answer.said:
        closing += [f"The scheduler said {_ago(answer.age)}: {answer.said}", message.disagreement(answer.said, found)]
    if closing:
        yield from (GAP, *map(Text, filter(None, closing)))


def blocks(answers: list[Answer], with_namespace: bool, notice: list[Text], *, wide: bool) -> Iterator[Block]:
    if len(answers) > 1:
        verdicts = Counter[str]()
        for answer in answers:
            verdicts[answer.explanation.verdict] += len(answer.pods)
        counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
        yield from (headline(f"{plural(verdicts.total(), 'pod')} in {len(answers)} groups: {counts}."), *notice)
    for answer in answers:
        yield from [GAP] * (len(answers) > 1)
        yield from _answer(answer, with_namespace, notice if len(answers) == 1 else [], wide)


def records(answers: list[Answer]) -> Table:
    rows = []
    for answer in answers:
        found = answer.explanation
        cells = [
            [node, blocker.rule, blocker.resource or "", str(blocker.short or ""), blocker.detail]
            for node, own in found.blockers.items()
            for blocker in own or [Blocker("", "")]
        ]
        rows += [
            [pod.namespace, pod.name, found.verdict, *row]
            for pod in answer.pods
            for row in cells or [["", "", "", "", found.summary]]
        ]
    headers = ("NAMESPACE", "POD", "VERDICT", "NODE", "RULE", "RESOURCE", "SHORT", "DETAIL")
    return Table([Column(header) for header in headers], rows)


def data(answers: list[Answer]) -> dict[str, Any]:
    pods = []
    for answer in answers:
        found = answer.explanation
        scheduler = {
            "message": answer.said,
            "ageSeconds": answer.age,
            "disagrees": bool(message.disagreement(answer.said, found)),
        }
        shared = {
            "verdict": found.verdict,
            "summary": found.summary,
            "requests": size_of(as_declared(found.pod)).requests,
            "notes": found.notes,
            "fixes": [{"kind": fix.kind, "text": fix.text, **fix.change} for fix in found.fixes],
            "unchecked": found.unchecked,
            "scheduler": scheduler if answer.said else None,
            "nodes": [{"name": name, "blockers": msgspec.to_builtins(own)} for name, own in found.blockers.items()],
        }
        pods += [{"namespace": pod.namespace, "name": pod.name, **shared} for pod in answer.pods]
    return {"pods": pods}
