"""`lint`: quantities, limits and JVM heaps that are mistakes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from kubectl_units.cluster import files
from kubectl_units.cluster.yaml_reader import line_of
from kubectl_units.commands import flags
from kubectl_units.commands.session import Session
from kubectl_units.containers.lint import RULES, SEVERITIES, Finding, Path, lint, lint_claim
from kubectl_units.errors import BadFile, UnitsError
from kubectl_units.objects.meta import Part
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.storage import PersistentVolumeClaim
from kubectl_units.objects.workload import WORKLOADS, Workload
from kubectl_units.output.report import GAP, Block, Column, Report, Table, Text, headline, styled
from kubectl_units.quantity import plural

EXAMPLES = ("--demo", "-n prod", "-f manifests/ --fail-on warning", "-f - --ignore untidy-size < rendered.yaml")

_TONES = {"error": "bad", "warning": "warn", "info": ""}
# Where a message holds several figures, which one the corrected value replaces.
_FIX_TARGETS = {
    **dict.fromkeys(("heap-above-limit", "heap-headroom", "oom-killed"), "a memory limit of "),
    **dict.fromkeys(("request-above-limit", "request-below-limit"), "a request of "),
}


class _Placed(NamedTuple):
    finding: Finding
    object: str
    namespace: str = ""
    file: str = ""
    line: int | None = None

    @property
    def severity(self) -> str:
        return RULES[self.finding.rule]

    @property
    def place(self) -> str:
        where = f"{self.file}:{self.line} " if self.line else self.file and self.file + " "
        owner = f"{self.namespace}/" * bool(self.namespace and not self.file) + self.object
        return (where + owner + f" [{self.finding.container}]" * bool(self.finding.container)).strip()


def configure(parser: flags.Parser) -> None:
    flags.add_manifests(parser)
    flags.add_selector(parser, "pods")
    rule = flags.choice(RULES)["type"]
    parser.add_argument(
        "--ignore",
        action="extend",
        type=lambda text: [rule(word) for word in text.split(",")],
        default=[],
        metavar="RULE",
        help=f"leave a rule out (repeatable): {', '.join(RULES)}",
    )
    levels = flags.choice((*SEVERITIES, "never"), {"warn": "warning", "none": "never"})
    parser.add_argument("--fail-on", **levels, default="error", help="exit 1 from this severity up (default error)")
    flags.add_output(parser, with_unit=False)
    flags.add_cluster(parser)


def _in_document(document: files.Document) -> Iterator[_Placed]:
    item = document.object
    found: list[tuple[Path, Finding]] = []
    if isinstance(item, PersistentVolumeClaim):
        found = [((), finding) for finding in lint_claim(item, ())]
    elif isinstance(item, Pod):
        found = [(("spec",), finding) for finding in lint(item)]
    elif isinstance(item, Workload):
        found = [(item.spec_path, finding) for finding in lint(Pod(item.template.metadata, item.template.spec))]
        for index, claim in enumerate(item.spec.volume_claim_templates):
            found += [((), finding) for finding in lint_claim(claim, ("spec", "volumeClaimTemplates", index))]
    for root, finding in found:
        line = line_of(document.tree, root + finding.path)
        yield _Placed(finding, f"{type(item).__name__}/{item.name}", item.namespace, document.file, line)


def _in_files(paths: list[str]) -> tuple[list[_Placed], int]:
    placed, count, failures = [], 0, []
    for path in files.expand(paths):
        reader = files.Reader((Pod, PersistentVolumeClaim, *WORKLOADS))
        for document in reader.documents(path):
            if isinstance(document, BadFile):
                failures.append(document)
                placed.append(
                    _Placed(Finding("unreadable", document.problem, None), "", "", document.file, document.line)
                )
            else:
                count += 1
                placed += _in_document(document)
    if not count and len(failures) == 1 and not failures[0].line:
        raise failures[0]
    if not count and not failures:
        raise UnitsError(f"{', '.join(map(files.label, paths))} holds no pod, workload or claim to lint")
    return placed, count


def _in_cluster(session: Session) -> tuple[list[_Placed], int]:
    """Replicas are reported once."""
    parts = Part.IDENTITY | Part.LABELS | Part.RUNTIME
    workloads: dict[tuple[str, str], dict[Finding, None]] = {}
    for pod in session.source.pods(parts, session.namespace, selector=session.args.selector, finished=True):
        workloads.setdefault((pod.metadata.namespace, pod.workload), {}).update(dict.fromkeys(lint(pod)))
    placed = []
    for (namespace, title), findings in sorted(workloads.items()):
        # Old and new replicas may hold the same mistake at different positions.
        distinct = {(finding.rule, finding.container, finding.message): finding for finding in findings}
        placed += [_Placed(finding, title, namespace) for finding in distinct.values()]
    return placed, len(workloads)


def _blocks(placed: list[_Placed], count: int) -> Iterator[Block]:
    tally = Counter(entry.severity for entry in placed)
    figures = f"{plural(tally['error'], 'error')}, {plural(tally['warning'], 'warning')} and {tally['info']:,} info"
    tone = "bad" if tally["error"] else "warn" if tally["warning"] else "good"
    yield headline(f"{figures if placed else 'No findings'} in {plural(count, 'object')}.", tone)
    yield from [GAP] * bool(placed)
    for entry in placed:
        finding = entry.finding
        yield Text(styled(f"{entry.severity} {finding.rule}: {entry.place}", _TONES[entry.severity]))
        stop = "." * (not finding.message.endswith("?"))
        fix = finding.fix or ""
        target = _FIX_TARGETS.get(finding.rule, "") * fix[:1].isdigit()
        yield Text(finding.message + stop + f" Fix: {target}{fix}" * bool(fix), indent=2)


def run(session: Session) -> Report:
    args = session.args
    found, count = _in_files(args.filename) if args.filename else _in_cluster(session)
    placed = [entry for entry in found if entry.finding.rule not in args.ignore]
    placed.sort(key=lambda entry: SEVERITIES.index(entry.severity))
    failing = SEVERITIES[: SEVERITIES.index(args.fail_on) + 1] if args.fail_on != "never" else ()

    def entries() -> list[dict[str, Any]]:
        return [
            {
                "rule": entry.finding.rule,
                "severity": entry.severity,
                "namespace": entry.namespace or None,
                "object": entry.object or None,
                "container": entry.finding.container,
                "file": entry.file or None,
                "line": entry.line,
                "message": entry.finding.message,
                "fix": entry.finding.fix,
            }
            for entry in placed
        ]

    def records() -> Table:
        keys = ("severity", "rule", "file", "line", "namespace", "object", "container", "message", "fix")
        return Table(
            [Column(key.upper()) for key in keys], [[str(entry[key] or "") for key in keys] for entry in entries()]
        )

    status = int(any(entry.severity in failing for entry in placed))
    return Report(lambda: {"findings": entries()}, lambda: _blocks(placed, count), records, status)
