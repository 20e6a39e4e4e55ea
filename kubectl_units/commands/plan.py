"""`plan`: what a node of some size would offer on a provider. It needs no cluster."""

from collections.abc import Iterator
from math import ceil
from typing import Any

from msgspec.structs import replace

from kubectl_units.commands import flags
from kubectl_units.commands.session import Session
from kubectl_units.errors import UnitsError
from kubectl_units.output.report import GAP, Block, Column, Report, Table, Text, headline, styled
from kubectl_units.quantity import CPU, DISK, GI, MEMORY, PID, PODS, Amounts, Exact, Units, plural, trimmed
from kubectl_units.reservations import planning
from kubectl_units.reservations.model import Machine, Provider, version_in
from kubectl_units.reservations.planning import Offer
from kubectl_units.reservations.providers import ALIASES, PROVIDERS

EXAMPLES = (
    "--provider gke --cpu 4 --memory 16Gi --disk 100Gi",
    "--provider eks --cpu 8 --memory 32Gi --max-pods 58",
    "--provider gke --cpu 8 --memory 32Gi --disk 100Gi --pod cpu=250m,memory=1536Mi,ephemeral-storage=5Gi",
)
_DEFAULT_VERSION = "1.34"


def configure(parser: flags.Parser) -> None:
    add = parser.add_argument
    add("--provider", **flags.choice(PROVIDERS, ALIASES), required=True, help=", ".join(PROVIDERS))
    add("--cpu", type=flags.amount_of(CPU), required=True, metavar="N", help="vCPUs")
    add(
        "--memory",
        type=flags.amount_of(MEMORY),
        required=True,
        metavar="Q",
        help="as advertised; a provider's GB is Gi",
    )
    add("--disk", type=flags.amount_of(DISK), metavar="Q", help="the disk that holds ephemeral storage")
    add("--max-pods", type=flags.count, metavar="N", help="default: the provider's")
    add("--pids", type=flags.count, metavar="N", help="the machine's PID limit")
    add("--version", default=_DEFAULT_VERSION, help=f"of Kubernetes (default {_DEFAULT_VERSION}), or of OpenShift")
    add("--local-ssds", type=flags.count, default=0, metavar="N", help="GKE: local SSDs that hold ephemeral storage")
    add("--pod", type=flags.amounts, metavar="NAME=Q,...", help="say how many pods with these requests fit")
    flags.add_output(parser)


def _machine(session: Session, provider: Provider) -> Machine:
    args = session.args
    version = version_in(args.version)
    if provider.name in ("openshift", "ibm") and version[0] == 4:
        version = (1, version[1] + 13)
    if version[0] != 1:
        raise UnitsError(f'--version "{args.version}" is not a Kubernetes version such as {_DEFAULT_VERSION}')
    if args.cpu < 1000 or args.cpu % 1000 or not args.memory:
        raise UnitsError("a machine has a whole number of CPUs, at least 1, and some memory")
    if args.local_ssds and provider.name != "gke":
        raise UnitsError("--local-ssds applies to gke only")
    disk = args.local_ssds * 375 * GI or args.disk
    for flag, size in (("memory", args.memory), ("disk", disk)):
        if size and size % 10**9 == 0 and size % GI:
            session.warn(f"--{flag} is taken as decimal; a provider's {size // 10**9} GB is {size // 10**9}Gi")
    if unknown := (args.pod or {}).keys() - {CPU, MEMORY, *([DISK] if disk else [])}:
        raise UnitsError(f"--pod asks for {min(unknown)}, which the machine lacks" + ": add --disk" * (DISK in unknown))
    machine = Machine(args.cpu, args.memory, 0, 0, version, nominal_memory=args.memory, disk=disk)
    return replace(
        machine, local_ssds=args.local_ssds, pids=args.pids, max_pods=args.max_pods or provider.max_pods(machine)
    )


def _fit(provider: Provider, machine: Machine, offer: Offer, pod: Amounts) -> dict[str, Any]:
    room = offer.room(pod)
    limit = min(room, key=room.__getitem__)
    data: dict[str, Any] = {"pods": room[limit], "limitedBy": limit, "room": room}
    others = min(count for name, count in room.items() if name != DISK)
    if limit == DISK and others > room[DISK] and not machine.local_ssds:
        data |= {"smallestDiskGiB": planning.smallest_disk(provider, machine, others * pod[DISK]), "podsThen": others}
    return data


def _figure(resource: str, value: Exact, units: Units) -> str:
    if resource == CPU:
        return trimmed(value) + "m"
    return f"{ceil(value):,}" if resource in (PID, PODS) else units.cell(resource, value)


def _subtraction(resource: str, offer: Offer, units: Units) -> list[list[str]]:
    lines: list[tuple[str, str, Exact]] = (
        [("", "capacity", offer.capacity[resource])] if resource in offer.capacity else []
    )
    lines += [("-", tier.label, tier.amount) for tier in offer.holds[resource].tiers]
    lines.append(("", "reserved in all", offer.reserved(resource)))
    if resource in offer.capacity:
        lines.append(("=", styled("for pods" if resource == PID else "allocatable", "bold"), offer.left(resource)))
    return [[sign, label, _figure(resource, value, units)] for sign, label, value in lines]


def _blocks(
    provider: Provider, offers: dict[str, Offer], fits: dict[str, dict[str, Any]], units: Units
) -> Iterator[Block]:
    real, written = offers["predicted"], offers["documented"]
    offered = units.listed(
        {name: real.allocatable[name] for name in (MEMORY, CPU, DISK, PODS) if name in real.capacity}
    )
    if fits:
        fit, limit = fits["predicted"], fits["predicted"]["limitedBy"]
        runs_out = "pod slots run out" if limit == PODS else f"{limit} runs out"
        on_paper = f" (by the documentation, {fits['documented']['pods']})" * (
            fits["documented"]["pods"] != fit["pods"]
        )
        yield headline(f"Such a node takes {plural(fit['pods'], 'such pod')}{on_paper}; {runs_out} first.")
        if fit.get("smallestDiskGiB"):
            yield Text(f"A disk of {fit['smallestDiskGiB']} GiB lifts that limit, to {plural(fit['podsThen'], 'pod')}.")
        yield Text(f"It offers {offered}, before DaemonSets.")
    else:
        yield headline(f"Such a node offers {offered}.")
    for resource in (MEMORY, CPU, DISK, PID):
        if resource not in real.holds:
            continue
        unit = {CPU: "millicores", PID: ""}.get(resource, units.label)
        yield from (GAP, headline(f"{resource}, in {unit}" if unit else "PIDs"))
        forms = {"As documented": written, f"As a real {provider.name} node reports it": real}
        tables = {
            title: _subtraction(resource, offer, units) for title, offer in forms.items() if resource in offer.holds
        }
        if len({str(rows) for rows in tables.values()}) == 1:
            tables = {"As documented and as reported": next(iter(tables.values()))}
        rows = [row for title, lines in tables.items() for row in (["", "", ""], ["", f"{title}:", ""], *lines)]
        yield Table([Column(""), Column(""), Column("", True)], rows[1:], indent=2)
        if inferred := real.holds[resource].inferred:
            yield Text(f"({inferred})", indent=2)
    yield from (
        GAP,
        Text("Real capacity is an estimate: the kernel's and the filesystem's shares vary with the image."),
    )


def run(session: Session) -> Report:
    provider, units, pod = PROVIDERS[session.args.provider], session.units, session.args.pod
    machine = _machine(session, provider)
    predicted = planning.predicted(provider, machine)
    offers = {"documented": planning.documented(provider, machine), "predicted": predicted}
    fits = {name: _fit(provider, machine, offer, pod) for name, offer in offers.items()} if pod else {}
    if fits:
        for key in ("smallestDiskGiB", "podsThen"):  # only a real filesystem's size is searched for
            fits["documented"].pop(key, None)

    def data() -> dict[str, Any]:
        return {"provider": provider.name} | {
            name: {
                "capacity": offer.capacity,
                "reserved": {resource: ceil(offer.reserved(resource)) for resource in offer.holds},
                "allocatable": offer.allocatable,
                **({"fit": fits[name]} if fits else {}),
            }
            for name, offer in offers.items()
        }

    def records() -> Table:
        rows = [
            [
                name,
                resource,
                *(units.cell(resource, ceil(v)) for v in (size, offer.reserved(resource), offer.left(resource))),
            ]
            for name, offer in offers.items()
            for resource, size in offer.capacity.items()
        ]
        figures = [Column(header, True) for header in ("CAPACITY", "RESERVED", "ALLOCATABLE")]
        return Table([Column("MODEL"), Column("RESOURCE"), *figures], rows)

    return Report(data, lambda: _blocks(provider, offers, fits, units), records)
