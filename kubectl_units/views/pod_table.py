"""The table of pods, their totals, and one pod's whole addition."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from kubectl_units.accounting import addition
from kubectl_units.accounting.headroom import Tally
from kubectl_units.accounting.requests import Size, qos_obstacles, size_of
from kubectl_units.accounting.usage import eviction_exempt, pod_usage
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.usage import PodMetrics
from kubectl_units.output.report import GAP, Block, Column, Table, Text, headline, styled
from kubectl_units.quantity import CPU, DISK, MEMORY, Amounts, Units, plural

GROUPS: dict[str, Callable[[Pod], str]] = {
    "namespace": lambda pod: pod.namespace,
    "workload": lambda pod: f"{pod.namespace}/{pod.workload}",
    "node": lambda pod: pod.node or "<none>",
    "qos": lambda pod: size_of(pod).qos,
}
_TITLES = {CPU: "CPU", MEMORY: "MEM", DISK: "DISK"}


class Options(NamedTuple):
    wide: bool
    labels: list[str]
    containers: bool
    group_by: str | None
    with_namespace: bool
    metrics: dict[str, PodMetrics] | None  # by pod path; None unless usage was asked for
    eviction: bool


def _tally(pods: list[Pod]) -> Tally:
    tally, times = Tally(), dict[Size, int]()
    for size in map(size_of, pods):
        times[size] = times.get(size, 0) + 1
    for size, count in times.items():
        tally.count(size, count)
    return tally


def _tally_data(tally: Tally) -> dict[str, Any]:
    return {"pods": tally.pods, "requests": tally.requests, "limits": tally.limits}


class PodTable:
    def __init__(self, pods: list[Pod], options: Options, units: Units) -> None:
        self._pods, self._options, self._units = pods, options, units
        self._total = _tally(pods)
        self._others = sorted(self._total.requests.keys() - {CPU, MEMORY})
        if not options.wide:
            self._others = [name for name in self._others if name == DISK or name.endswith("/gpu")]

    def _figure_columns(self) -> list[Column]:
        columns = [Column(f"{title}-{side}", True) for title in ("MEM", "CPU") for side in ("REQ", "LIM")]
        columns[-1].spare = 2
        return columns + [
            Column(f"{_TITLES.get(name) or name.rpartition('/')[2].upper()}-REQ", True, spare=3)
            for name in self._others
        ]

    def _figures(self, requests: Amounts, limits: Amounts, unbounded: Any = ()) -> list[str]:
        cells, cell = [], self._units.cell
        for name in (MEMORY, CPU):
            limit = limits.get(name)
            cells += [
                cell(name, requests.get(name, 0)),
                cell(name, limit) + "+" * (name in unbounded) if limit else "none",
            ]
        return cells + [cell(name, requests.get(name, 0)) for name in self._others]

    def _usage(self, pod: Pod, container: str | None = None) -> Amounts | None:
        return pod_usage((self._options.metrics or {}).get(pod.path), container)

    def _usage_cells(self, usage: Amounts | None) -> list[str]:
        return [self._units.cell(name, (usage or {}).get(name)) for name in (MEMORY, CPU)]

    def _grouped(self, key: str) -> dict[str, list[Pod]]:
        groups: dict[str, list[Pod]] = {}
        for pod in self._pods:
            groups.setdefault(GROUPS[key](pod), []).append(pod)
        return groups

    def _group_table(self, key: str) -> Table:
        rows, with_usage = [], self._options.metrics is not None
        tallies = [(name, _tally(pods), pods) for name, pods in self._grouped(key).items()]
        for name, tally, pods in sorted(tallies, key=lambda entry: (-entry[1].requests.get(MEMORY, 0), entry[0])):
            unbounded = [resource for resource, count in tally.unbounded.items() if count]
            rows.append([name, str(tally.pods), *self._figures(tally.requests, tally.limits, unbounded)])
            if with_usage:
                known = [usage for pod in pods if (usage := self._usage(pod))]
                rows[-1] += self._usage_cells(
                    {r: sum(u.get(r, 0) for u in known) for r in (MEMORY, CPU)} if known else None
                )
        used = [Column("MEM-USED", True), Column("CPU-USED", True)] * with_usage
        return Table([Column(key.upper()), Column("PODS", True), *self._figure_columns(), *used], rows)

    def table(self) -> Table:
        options = self._options
        if options.group_by:
            return self._group_table(options.group_by)
        figures = cache(lambda size: (*self._figures(size.requests, size.limits, size.unbounded), size.qos))
        # Each pod has one row, or one for each line of its addition.
        entries: list[tuple[Pod, addition.Line | None]] = [(pod, None) for pod in self._pods]
        columns, rows = [Column("NAME")], [[pod.metadata.name, *figures(size_of(pod))] for pod in self._pods]
        if options.containers:
            entries = [(pod, line) for pod in self._pods for line in addition.lines(pod)]
            columns += [Column("CONTAINER"), Column("ROLE", spare=1)]
            rows = [
                [p.name, c.name, c.role, *self._figures(c.requests, c.limits), size_of(p).qos] for p, c in entries if c
            ]
        columns += [*self._figure_columns(), Column("QOS")]

        def extend(column: Column, cell: Callable[[Pod, addition.Line | None], str]) -> None:
            columns.append(column)
            for row, entry in zip(rows, entries, strict=True):
                row.append(cell(*entry))

        if options.metrics is not None:
            extend(
                Column("MEM-USED", True),
                lambda pod, line: self._usage_cells(self._usage(pod, line.name if line else None))[0],
            )
            extend(
                Column("CPU-USED", True),
                lambda pod, line: self._usage_cells(self._usage(pod, line.name if line else None))[1],
            )
        if options.eviction:
            extend(
                Column("PRIORITY", True), lambda pod, _: "exempt" if eviction_exempt(pod) else str(pod.spec.priority)
            )
        extend(Column("NODE", spare=1), lambda pod, _: pod.spec.node_name or styled("<none>", "warn"))
        if options.wide:
            extend(Column("STATUS"), lambda pod, _: "Terminating" if pod.terminating else pod.status.phase or "-")
            extend(Column("WORKLOAD"), lambda pod, _: pod.workload)
        for key in options.labels:
            extend(Column(key.rpartition("/")[2].upper()), lambda pod, _, k=key: pod.labels.get(k, "<none>"))  # type: ignore[misc]
        if not options.with_namespace:
            return Table(columns, rows)
        return Table(
            [Column("NAMESPACE"), *columns],
            [[pod.namespace, *row] for (pod, _), row in zip(entries, rows, strict=True)],
        )

    def blocks(self, scope: str) -> Iterator[Block]:
        total, units = self._total, self._units
        if not self._pods:
            yield headline(f"No unfinished pod matches in {scope}.")
            return
        asked = units.listed({name: total.requests.get(name, 0) for name in (MEMORY, CPU)})
        waiting = sum(not pod.spec.node_name for pod in self._pods)
        unplaced = f"; {waiting} without a node" * bool(waiting)
        yield headline(f"{plural(total.pods, 'pod')} request{'s' * (total.pods == 1)} {asked}{unplaced}.")
        if self._options.eviction:
            yield Text("In the kubelet's order of eviction under memory pressure, the first victim first.")
        yield from (GAP, self.table(), GAP)
        if self._options.group_by != "qos":
            yield from (self._group_table("qos"), GAP)
        partly = any(count and total.limits.get(name) for name, count in total.unbounded.items())
        legend = " A + marks a sum that leaves out containers with no limit." * partly
        yield Text(f"Memory and disk in {units.label}, CPU in cores.{legend}")

    def _addition(self, pod: Pod) -> Iterator[Block]:
        size, units = size_of(pod), self._units
        place = f"on {pod.node}" if pod.node else "(no node yet)"
        verb = (
            "has finished and holds nothing; it requested" if pod.finished else "reserves" if pod.node else "requests"
        )
        yield headline(f"{pod.name} {verb} {units.listed(size.requests) or 'nothing'} {place}; it is {size.qos}.")
        columns = [Column("CONTAINER"), Column("ROLE"), *self._figure_columns()]
        rows = [[line.name, line.role, *self._figures(line.requests, line.limits)] for line in addition.lines(pod)]
        rows.append([styled("= the pod", "bold"), "", *self._figures(size.requests, size.limits, size.unbounded)])
        if self._options.metrics is not None:
            columns += [Column("MEM-USED", True), Column("CPU-USED", True)]
            for row in rows:
                row += self._usage_cells(self._usage(pod, row[0] if row[1] else None))
        yield from (GAP, Table(columns, rows), GAP)
        notes = [note for name in size.requests for note in addition.decider(pod, name, units)]
        yield from map(
            Text, notes or ["The total is the sum of the app containers and sidecars."] * bool(size.requests)
        )
        if size.qos != "Guaranteed":
            yield from (Text(f"Not Guaranteed: {obstacle}.") for obstacle in qos_obstacles(pod.spec))
        yield Text(f"Memory and disk in {units.label}, CPU in cores.")

    def additions(self) -> Iterator[Block]:
        for number, pod in enumerate(self._pods):
            yield from [GAP] * bool(number)
            yield from self._addition(pod)

    def _pod_data(self, pod: Pod, detailed: bool) -> dict[str, Any]:
        size, options = size_of(pod), self._options
        data: dict[str, Any] = {
            "namespace": pod.metadata.namespace,
            "name": pod.metadata.name,
            "node": pod.spec.node_name or None,
            "qos": size.qos,
            "requests": size.requests,
            "limits": size.limits,
            "unbounded": size.unbounded,
        }
        if detailed or options.containers:
            data["containers"] = [
                {"name": line.name, "role": line.role, "requests": line.requests, "limits": line.limits}
                for line in addition.lines(pod)
            ]
        if detailed:
            data["notGuaranteed"] = qos_obstacles(pod.spec) if size.qos != "Guaranteed" else []
        if options.labels:
            data["labels"] = {key: pod.labels.get(key) for key in options.labels}
        if options.metrics is not None:
            data["usage"] = self._usage(pod)
        return data

    def data(self, *, detailed: bool) -> dict[str, Any]:
        data: dict[str, Any] = {"pods": [self._pod_data(pod, detailed) for pod in self._pods]}
        data["totals"] = {name: _tally_data(_tally(pods)) for name, pods in sorted(self._grouped("qos").items())}
        if key := self._options.group_by:
            data["groups"] = [
                {"name": name, **_tally_data(_tally(pods))} for name, pods in sorted(self._grouped(key).items())
            ]
        return data
