"""cgroup values with their arithmetic, as text and as data."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from kubectl_units.accounting.requests import size_of
from kubectl_units.containers import cgroups
from kubectl_units.containers.cgroups import PAGE, PERIOD, Cgroup
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.usage import KubeletConfiguration
from kubectl_units.output.report import GAP, Block, Column, Table, Text, headline
from kubectl_units.quantity import CPU, MEMORY, Units, manifest, plural, trimmed

Samples = dict[str, float]
Score = tuple[int | None, str]


class Subject(Struct):
    pod: Pod
    node_memory: int | None
    config: KubeletConfiguration = KubeletConfiguration()
    live: dict[str, Samples] | None = None  # by container; "" is the pod's own cgroup

    @property
    def whole(self) -> Cgroup:
        return cgroups.for_pod(self.pod, self.config)

    def containers(self) -> Iterator[tuple[Cgroup, Score]]:
        for container in self.pod.spec.all_containers:
            group = cgroups.for_container(self.pod, container, self.config)
            yield group, cgroups.oom_score_adj(self.pod, container, self.node_memory)

    def samples(self, group: Cgroup) -> Samples | None:
        return (self.live or {}).get("" if group.is_pod else group.name)


def _live_values(group: Cgroup, samples: Samples) -> dict[str, str]:
    """cAdvisor's figures under the names of the files that they come from."""
    shares, period, quota, memory = (
        int(samples.get(f"container_spec_{name}", 0))
        for name in ("cpu_shares", "cpu_period", "cpu_quota", "memory_limit_bytes")
    )
    values = {"cpu.max": f"{quota or 'max'} {period}", "memory.max": str(memory or "max")}
    weight = cgroups.weight_behind(shares)
    # It does not say which cgroup version it read, but only v2's shares are derived from a weight.
    if shares != group.shares and shares == 2 + (weight - 1) * 262142 // 9999:
        return {**values, "cpu.weight": str(weight)}
    v1 = {
        "cpu.cfs_quota_us": str(quota or -1),
        "cpu.cfs_period_us": str(period),
        "memory.limit_in_bytes": str(memory or "none"),
    }
    return {**values, **v1, "cpu.shares": str(shares)}


def _throttling(samples: Samples) -> dict[str, int]:
    names = {
        "periods": "periods_total",
        "throttledPeriods": "throttled_periods_total",
        "throttledSeconds": "throttled_seconds_total",
    }
    return {key: round(samples.get(f"container_cpu_cfs_{name}", 0)) for key, name in names.items()}


def _group(subject: Subject, group: Cgroup, score: Score | None) -> Iterator[Block]:
    v1, v2 = group.v1(), group.v2()
    limit = manifest(MEMORY, group.memory_limit) + ", rounded down to a page" * bool(group.memory_limit % PAGE)
    quota = f"{group.cpu_limit}m x {PERIOD} / 1000, at least 1000" if group.quota else "no CPU limit"
    linear = f"1 + ({group.shares} - 2) x 9999 / 262142"
    weight = linear if group.is_pod else f"newer runtimes; older ones write {group.linear_weight} = {linear}"
    rows = [
        ["v1", "cpu.shares", v1["cpu.shares"], f"{group.cpu_request}m x 1024 / 1000, at least 2"],
        ["v1", "cpu.cfs_quota_us", v1["cpu.cfs_quota_us"], quota],
        ["v1", "cpu.cfs_period_us", v1["cpu.cfs_period_us"], "100 ms"],
        [
            "v1",
            "memory.limit_in_bytes",
            v1["memory.limit_in_bytes"],
            limit if group.memory_limit else "no memory limit",
        ],
        ["v2", "cpu.weight", v2["cpu.weight"], weight],
        ["v2", "cpu.max", v2["cpu.max"], "quota and period"],
        ["v2", "memory.max", v2["memory.max"], limit if group.memory_limit else "no memory limit"],
    ]
    if score:
        rows.append(["", "oom_score_adj", "unknown" if score[0] is None else str(score[0]), score[1]])
    columns = [Column(""), Column("FILE"), Column("VALUE", True), Column("FROM")]
    if samples := subject.samples(group):
        live = _live_values(group, samples)
        columns.insert(3, Column("LIVE", True))
        rows = [[*row[:3], live.get(row[1], "-"), row[3]] for row in rows]
    yield from (GAP, headline("The pod as a whole" if group.is_pod else f'Container "{group.name}"'))
    yield Table(columns, rows, indent=2, wrap_last=True)
    if samples and (counts := _throttling(samples))["periods"]:
        share = trimmed(100 * counts["throttledPeriods"], counts["periods"], 1)
        yield Text(
            f"Throttled in {share}% of {counts['periods']:,} periods, for {counts['throttledSeconds']:,} s.", indent=2
        )


def details(subjects: list[Subject], units: Units) -> Iterator[Block]:
    for number, subject in enumerate(subjects):
        pod, whole = subject.pod, subject.whole
        memory = (
            f"is killed above {units.of(MEMORY, whole.memory_limit)}"
            if whole.memory_limit
            else "has no overall memory cap"
        )
        cpu = f"is throttled above {units.of(CPU, whole.cpu_limit)}" if whole.cpu_limit else "has no overall CPU cap"
        yield from [GAP] * bool(number)
        yield headline(f"{pod.name} is {size_of(pod).qos}; it {memory} and {cpu}.")
        yield from (Text(f"{driver} path: {path}") for driver, path in cgroups.paths(pod).items())
        for group, score in subject.containers():
            yield from _group(subject, group, score)
        yield from _group(subject, whole, None)
    yield GAP
    yield Text(
        "A container's cpu.weight comes from its runtime: runc from 1.3.2 and crun from 1.23 use a curve that gives "
        "one CPU 100, and older ones the linear rule. The kubelet writes the pod's, always by the linear rule. "
        "The systemd driver rounds a quota up to a multiple of 1000."
    )


def records(subjects: list[Subject]) -> Table:
    rows = [
        [
            subject.pod.path,
            group.name,
            str(group.shares),
            *group.v2().values(),
            "unknown" if score is None else str(score),
        ]
        for subject in subjects
        for group, (score, _) in subject.containers()
    ]
    figures = [Column(name, True) for name in ("cpu.shares", "cpu.weight", "cpu.max", "memory.max", "oom_score_adj")]
    figures[0].spare, figures[1].spare = 2, 1
    return Table([Column("POD"), Column("CONTAINER"), *figures], rows)


def summary(subjects: list[Subject], scope: str) -> Iterator[Block]:
    groups = [group for subject in subjects for group, _ in subject.containers()]
    if not groups:
        yield headline(f"No unfinished pod matches in {scope}.")
        return
    memory, cpu = (sum(bool(group.memory_limit) for group in groups), sum(bool(group.cpu_limit) for group in groups))
    yield headline(f"Of {plural(len(groups), 'container')}, {memory} have a memory cap and {cpu} a CPU quota.")
    yield from (GAP, records(subjects), GAP, Text("`kubectl units cgroups POD` shows the arithmetic."))


def _group_data(subject: Subject, group: Cgroup) -> dict[str, Any]:
    data: dict[str, Any] = {"name": group.name, "namespace": subject.pod.namespace, "v1": group.v1(), "v2": group.v2()}
    if subject.live is not None:
        samples = subject.samples(group)
        data["live"] = samples and _live_values(group, samples)
        data["throttling"] = samples and _throttling(samples)
    return data


def data(subjects: list[Subject]) -> dict[str, Any]:
    containers = [
        {
            **_group_data(subject, group),
            "pod": subject.pod.name,
            "cpuWeight": {"linear": group.linear_weight, "curved": group.curved_weight},
            "oomScoreAdj": score,
        }
        for subject in subjects
        for group, (score, _) in subject.containers()
    ]
    pods = [{**_group_data(s, s.whole), "qos": size_of(s.pod).qos, "path": cgroups.paths(s.pod)} for s in subjects]
    return {"containers": containers, "pods": pods}
