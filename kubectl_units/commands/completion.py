"""Shell completion, which kubectl asks for by running `kubectl_complete-units` with the words so far."""

from collections.abc import Iterable
from contextlib import suppress

from kubectl_units import commands
from kubectl_units.cluster.kubeconfig import Merged
from kubectl_units.commands import flags
from kubectl_units.commands.session import Session
from kubectl_units.errors import UnitsError
from kubectl_units.objects.meta import Part
from kubectl_units.objects.policy import Namespace
from kubectl_units.objects.workload import WORKLOADS
from kubectl_units.output.report import Report, Table, Verbatim
from kubectl_units.output.safe import printable

EXAMPLES = ("> ~/.local/bin/kubectl_complete-units && chmod +x ~/.local/bin/kubectl_complete-units",)

_SCRIPT = ["#!/bin/sh", 'exec kubectl units __complete "$@"']
# Cobra's directives.
_FILES, _NO_FILES = ":0", ":4"
_PATIENCE_SECONDS = 3


def configure(parser: flags.Parser) -> None:
    """It takes no flags."""


def _names(session: Session, what: str, partial: str) -> Iterable[str]:
    if what in ("context", "cluster", "user"):
        return list(getattr(Merged(session.args.kubeconfig), what + "s"))
    if what in ("nodes", "node", "without"):
        return [node.name for node in session.source.nodes()]
    if what == "namespace":
        return [found.name for found in session.source.listing(Namespace)]
    prefix = partial.partition("/")[0]
    for kind, short in WORKLOADS.items():
        if what in ("why", "fit") and "/" in partial and prefix in (short, kind.__name__.lower(), kind.PLURAL):
            return [f"{prefix}/{found.name}" for found in session.source.listing(kind, session.namespace)]
    if what in ("pods", "why", "fit", "cgroups"):
        return [pod.name for pod in session.source.pods(Part.IDENTITY, session.namespace)]
    return []


def _options(before: list[str], partial: str) -> Iterable[str] | None:
    """None where a file name belongs."""
    try:
        name, rest = commands.split(before)
    except UnitsError:
        name, rest = None, before
    parser = commands.parser_for(name or "nodes")
    flag = parser.known.get(rest[-1]) if rest else None
    if flag is None or flag.nargs == 0:
        if partial.startswith("-"):
            return parser.known
        if name is None:
            return commands.SUMMARIES
        what = name
    elif flag.choices or flag.metavar in ("FILE", "PATH"):
        return flag.choices
    else:
        what, rest = flag.dest, rest[:-1]
    # Only the connection flags matter here, and the line so far need not be valid.
    connection = flags.Parser("", "", ())
    flags.add_cluster(connection)
    args = connection.parse_known_args(rest)[0]
    args.request_timeout = args.request_timeout or _PATIENCE_SECONDS
    return _names(Session(args), what, partial)


def candidates(words: list[str]) -> list[str]:
    *before, partial = words or [""]
    if partial.startswith("--") and "=" in partial:
        flag, _, partial = partial.partition("=")
        before.append(flag)
    options: Iterable[str] | None = []
    with suppress(UnitsError):
        options = _options(before, partial)
    if options is None:
        return [_FILES]
    return [*sorted({printable(option) for option in options if option.startswith(partial)}), _NO_FILES]


def run(session: Session) -> Report:
    return Report(dict, lambda: [Verbatim(_SCRIPT)], lambda: Table([], []))
