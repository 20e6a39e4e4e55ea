"""`suggest`: the memory request that weeks of real use justify."""

import os
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from kubectl_units.commands import flags
from kubectl_units.commands.session import Session
from kubectl_units.containers import sizing
from kubectl_units.containers.sizing import Suggestion
from kubectl_units.errors import UnitsError
from kubectl_units.objects.meta import Part
from kubectl_units.output.report import GAP, Block, Column, Report, Table, Text, Verbatim, headline
from kubectl_units.quantity import MEMORY, Units, manifest, plural, trimmed
lazy from kubectl_units.cluster import files
lazy from kubectl_units.cluster.prometheus import Prometheus

EXAMPLES = (
    "--prometheus http://localhost:9090 -n prod",
    "--prometheus https://thanos.example.com --prometheus-token-file token --match cluster=prod --margin 25",
)
TOKEN_VARIABLE = "PROMETHEUS_TOKEN"


def configure(parser: flags.Parser) -> None:
    add = parser.add_argument
    add("--prometheus", required=True, metavar="URL", help="where the history is; it never gets cluster credentials")
    add("--window", type=flags.duration, default=14 * 86400, metavar="TIME", help="how far to look back (default 14d)")
    add(
        "--margin",
        type=flags.percentage,
        default=Fraction(15, 100),
        metavar="PERCENT",
        help="added to the peak (default 15)",
    )
    add("--prometheus-token-file", metavar="FILE", help=f"a bearer token (or set {TOKEN_VARIABLE})")
    add("--prometheus-ca", default="", metavar="FILE", help="the certificate authority to trust")
    add("--match", action="append", default=[], metavar="LABEL=VALUE", help="an extra label matcher (repeatable)")
    flags.add_selector(parser, "pods")
    flags.add_output(parser)
    flags.add_cluster(parser)


def _days(hours: int) -> str:
    return f"{trimmed(hours, 24, 1)} days" if hours >= 48 else plural(hours, "hour")


def _table(found: list[Suggestion], units: Units) -> Table:
    figures = [Column(header, True) for header in ("REQUEST", "PEAK", "SUGGESTED", "FREED", "HISTORY")]
    columns = [
        Column("WORKLOAD"),
        Column("CONTAINER"),
        Column("PODS", True, spare=2),
        Column("LIMIT", True, spare=1),
        *figures,
    ]
    rows = [
        [
            f"{one.namespace}/{one.workload}",
            one.container,
            str(one.replicas),
            *(units.cell(MEMORY, size) if size else "none" for size in (one.limit, one.current)),
            *(units.cell(MEMORY, size) for size in (one.peak, one.suggested, one.freed)),
            _days(one.hours),
        ]
        for one in found
    ]
    return Table(columns, rows)


def _blocks(found: list[Suggestion], margin: Fraction, units: Units) -> Iterator[Block]:
    freed, needed = sum(max(0, one.freed) for one in found), -sum(min(0, one.freed) for one in found)
    more = f", and add {units.text(MEMORY, needed)} where there is too little" * bool(needed)
    seen = _days(max(one.hours for one in found))
    yield headline(f"These requests would free {units.of(MEMORY, freed)}{more}, going by up to {seen} of history.")
    yield from (GAP, _table(found, units), GAP)
    yield Text(
        f"Memory in {units.label}. Suggested is the peak plus {trimmed(margin * 100)}%, rounded up to a tidy size."
    )
    yield from (Text(f"{one.workload} [{one.container}]: {one.note}.") for one in found if one.note)
    for one in found:
        if one.suggested and one.suggested != one.current:
            size = manifest(MEMORY, one.suggested)
            title = f"# {one.namespace}/{one.workload}, {'sidecar' if one.is_sidecar else 'container'} {one.container}"
            lines = [title, "resources:", "  requests:", f"    memory: {size}", "  limits:", f"    memory: {size}"]
            yield from (GAP, Verbatim(lines))


def run(session: Session) -> Report:
    args = session.args
    if args.window < 3600:
        raise UnitsError("--window must be at least 1h; write it with a unit, such as 14d")
    token = (
        files.read_text(args.prometheus_token_file)
        if args.prometheus_token_file
        else os.environ.get(TOKEN_VARIABLE, "")
    )
    prometheus = Prometheus(args.prometheus, token.strip(), args.prometheus_ca, args.request_timeout)
    pods = list(session.source.pods(Part.ALL, session.namespace, selector=args.selector, finished=True))
    if not pods:
        raise UnitsError(f"no pod matches in {session.scope}")
    histories = prometheus.histories(session.namespace, int(args.window), args.match)
    found = list(sizing.suggest(pods, histories, args.margin))
    if all(one.peak is None for one in found):
        raise UnitsError(
            f"Prometheus has no container_memory_working_set_bytes for the pods in {session.scope}: check --match"
        )

    def data() -> dict[str, Any]:
        entries = [
            {
                "namespace": one.namespace,
                "workload": one.workload,
                "container": one.container,
                "replicas": one.replicas,
                "request": one.current or None,
                "limit": one.limit or None,
                "peak": one.peak,
                "suggested": one.suggested,
                "freed": one.freed,
                "historyHours": one.hours,
                "note": one.note or None,
            }
            for one in found
        ]
        return {"suggestions": entries, "freed": sum(one.freed for one in found)}

    return Report(data, lambda: _blocks(found, args.margin, session.units), lambda: _table(found, session.units))
