"""The answer to `fit`, as text and as data."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from kubectl_units.accounting.requests import size_of
from kubectl_units.accounting.templates import Planned
from kubectl_units.output.report import GAP, Block, Column, Table, Text, headline
from kubectl_units.quantity import PODS, Units, plural
from kubectl_units.scheduling import packing, wording
from kubectl_units.scheduling.evacuation import Evacuation
from kubectl_units.scheduling.filters import Blocker
from kubectl_units.scheduling.rules import RULES

_ROWS_SHOWN = 15


def _limit_words(limit: str) -> str:
    return wording.label(Blocker(limit, "")) if limit in RULES else {PODS: "pod slots"}.get(limit, limit)


class Fitting(Struct):
    planned: Planned | None
    title: str
    packed: packing.Packing | None
    evacuation: Evacuation | None
    removed: list[str]
    wanted: int | None
    units: Units

    @property
    def unchecked(self) -> list[str]:
        return [reason for part in (self.packed, self.evacuation) if part for reason in part.unchecked]

    @property
    def replicas(self) -> int | None:
        """A rule that was not checked leaves only an upper bound."""
        if self.packed is None or (self.packed.unchecked and self.packed.replicas):
            return None
        return self.packed.replicas

    @property
    def status(self) -> int:
        if (self.evacuation and self.evacuation.stranded) or (
            self.packed and self.packed.replicas < (self.wanted or 0)
        ):
            return 1
        return 2 if self.unchecked and self.replicas != 0 else 0

    def _limit(self, planned: Planned, packed: packing.Packing) -> str:
        shares = [share for share in packed.shares.values() if share.limited_by != packing.REMOVED]
        if planned.refusals:
            return f"the API server would refuse the pod: {planned.refusals[0]}"
        if any(share.limited_by == packing.QUOTA for share in shares):
            return f"the quota runs out first: {planned.charges[0].describe(self.units)}"
        # What stops the nodes that took replicas says more than what barred the others from the start.
        limits = Counter(share.limited_by for share in shares if share.replicas)
        limits = limits or Counter(share.limited_by for share in shares)
        if not limits:
            return "there are no nodes"
        first = limits.most_common(1)[0][0]
        if first in RULES:
            return f"{_limit_words(first)} stops more"
        return f"{_limit_words(first)} run{'s' * (first != PODS)} out first"

    def _count(self, planned: Planned, packed: packing.Packing) -> Iterator[Text]:
        count, size = packed.replicas, self.units.listed(size_of(planned.pod).requests) or "no requests"
        what = f"{'At most ' * (self.replicas is None)}{plural(count, 'more replica')}"
        what += f" of {self.title} fit" if self.title else " fit"
        short = self.wanted is not None and count < self.wanted
        asked = "" if self.wanted is None else f", {'short of' if short else 'enough for'} the {self.wanted} asked for"
        yield headline(
            f"{what}{'s' * (count == 1)}{asked}; {self._limit(planned, packed)}.", "bad" if short else "bold"
        )
        yield from map(Text, (f"Each asks for {size}.", *planned.notes))

    def _survival(self, evacuation: Evacuation) -> Iterator[Text]:
        lost = self.removed[0] if len(self.removed) == 1 else plural(len(self.removed), "node")
        displaced = plural(len(evacuation.displaced), "displaced pod")
        if evacuation.stranded:
            yield headline(
                f"Without {lost}, {len(evacuation.stranded)} of {displaced} would have nowhere to go.", "bad"
            )
        else:
            doubt = ", as far as could be checked" * bool(evacuation.unchecked)
            yield headline(f"The cluster survives without {lost}: there is room for the {displaced}{doubt}.", "good")
        for pod in evacuation.stranded[:_ROWS_SHOWN]:
            yield Text(
                f"{pod.path} ({self.units.listed(size_of(pod).requests) or 'no requests'})", indent=2, bullet=True
            )
        if ownerless := [pod.path for pod in evacuation.displaced if not pod.owner_kind]:
            yield Text(f"No controller would recreate {plural(len(ownerless), 'pod')}, such as {ownerless[0]}.")

    def table(self) -> Table:
        shares = sorted((self.packed.shares if self.packed else {}).items(), key=lambda item: -item[1].replicas)
        columns = [Column("NODE"), Column("REPLICAS", True), Column("LIMITED BY"), Column("DETAIL")]
        return Table(columns, [[name, str(s.replicas), s.limited_by, s.detail] for name, s in shares], wrap_last=True)

    def blocks(self, notice: list[Text], *, wide: bool) -> Iterator[Block]:
        if self.evacuation:
            yield from self._survival(self.evacuation)
        if self.planned and self.packed:
            yield from self._count(self.planned, self.packed)
        yield from (*notice, *(Text(f"Not checked: {reason}.") for reason in self.unchecked))
        table = self.table()
        rest = [] if wide else table.rows[_ROWS_SHOWN:]
        if table.rows:
            yield from (GAP, Table(table.columns, table.rows[: len(table.rows) - len(rest)], wrap_last=True))
        if rest:
            limits = ", ".join(
                f"{count:,} by {limit}" for limit, count in Counter(row[2] for row in rest).most_common()
            )
            taken = sum(int(row[1]) for row in rest)
            yield Text(f"And {taken:,} on {plural(len(rest), 'more node')}, limited {limits} (-o wide lists all).")

    def data(self) -> dict[str, Any]:
        shares = self.packed.shares if self.packed else {}
        data: dict[str, Any] = {
            "replicas": self.replicas,
            "atMost": self.packed.replicas if self.packed else None,
            "requests": size_of(self.planned.pod).requests if self.planned else None,
            "nodes": [
                {"name": name, "replicas": share.replicas, "limitedBy": share.limited_by, "detail": share.detail}
                for name, share in shares.items()
            ],
            "unchecked": self.unchecked,
        }
        if evacuation := self.evacuation:
            data["without"] = {
                "nodes": self.removed,
                "survives": None if evacuation.unchecked and not evacuation.stranded else not evacuation.stranded,
                "displaced": len(evacuation.displaced),
                "stranded": [pod.path for pod in evacuation.stranded],
            }
        return data
