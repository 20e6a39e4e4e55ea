"""What a running command has at hand: its arguments, its cluster, and the warnings so far."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Self

from kubectl_units.errors import Unavailable, UnitsError, did_you_mean
from kubectl_units.objects.catalog import Catalog
from kubectl_units.output.progress import Progress
from kubectl_units.output.report import Text, styled
from kubectl_units.quantity import Units
lazy from kubectl_units.cluster import saved
lazy from kubectl_units.cluster.kubeconfig import Flags
lazy from kubectl_units.cluster.live import Live
lazy from kubectl_units.cluster.source import Source


class Session:
    def __init__(self, args: Namespace) -> None:
        self.args = args
        self.units = Units(args.unit)
        self.warnings: list[str] = []
        self._progress = Progress()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._progress.close()

    @property
    def wide(self) -> bool:
        return self.args.output in ("wide", "csv")

    @property
    def origin(self) -> str:
        """Names the files that a bad value came from; the API server lets none in."""
        given = vars(self.args)
        paths = list(filter(None, [*given.get("saved", ()), *given.get("filename", ()), given.get("kubelet_config")]))
        return f"{', '.join(paths)}: " if paths else ""

    @cached_property
    def source(self) -> Source:
        if self.args.demo or self.args.saved:
            return saved.Saved([saved.DEMO] if self.args.demo else self.args.saved)
        return Live(Flags(*(getattr(self.args, name) for name in Flags.__struct_fields__)), self._progress)

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.source.listing)

    @property
    def namespace(self) -> str | None:
        """The scope of the question; None is every namespace."""
        return None if self.args.all_namespaces else self.args.namespace or self.source.namespace

    @property
    def scope(self) -> str:
        return f'namespace "{self.namespace}"' if self.namespace else "any namespace"

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def optional[T](self, items: Iterable[T], consequence: str) -> list[T] | None:
        """Finish a read that the answer can do without."""
        try:
            return list(items)
        except Unavailable as error:
            self.warn(f"{consequence}: {error}")
            return None

    def partial_notice(self) -> list[Text]:
        """For answers about free room: the caveat goes beside the headline as well as into the warnings."""
        if not self.source.partial:
            return []
        self.warn(self.source.partial)
        return [Text(styled(self.source.partial, "warn"))]

    def not_found(self, what: str, name: str, others: Iterator[str], place: str = "") -> UnitsError:
        """`others` is read only now, for a suggestion."""
        try:
            hint = did_you_mean(name, others)
        except Unavailable:
            hint = ""
        return UnitsError(f'{what} "{name}" was not found{place and " in " + place}{hint}')
