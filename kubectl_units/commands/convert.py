"""`convert`: a quantity in every unit. It needs no cluster."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil
from typing import Any, NamedTuple

from kubectl_units import quantity
from kubectl_units.commands import flags
from kubectl_units.commands.session import Session
from kubectl_units.containers import typed
from kubectl_units.errors import UnitsError
from kubectl_units.output.report import GAP, Block, Column, Report, Table, Text, Verbatim, headline
from kubectl_units.quantity import BINARY, CPU, MEMORY, MI, InvalidQuantity, manifest, trimmed

EXAMPLES = ("1536Mi", "512M '1.5 GiB' 1.61GB 129e6", "--cpu 0.25", "1.5Gi --to Mi")

_TWINS = dict(zip(BINARY, "kMGTPE", strict=True))


class _Value(NamedTuple):
    text: str
    exact: Fraction  # bytes or cores
    suffix: str


def configure(parser: flags.Parser) -> None:
    parser.names("VALUE...", "sizes such as 1536Mi, 1.5 GiB, 1.61GB or 129e6", nargs="+")
    parser.add_argument("--cpu", action="store_true", help="the values are CPU, not bytes")
    parser.add_argument("--to", metavar="UNIT", help="print only the number, in this unit (B, Mi, GB; m or cores)")
    flags.add_output(parser, with_unit=False)


def _values(words: list[str], cpu: bool) -> list[_Value]:
    texts: list[str] = []
    for word in words:
        # The shell splits an unquoted `1.5 GiB` in two.
        if texts and word.isalpha() and texts[-1][-1:].isdigit():
            texts[-1] += " " + word
        else:
            texts.append(word)
    return [_Value(text, *typed.parse(text, cpu=cpu)) for text in texts]


def _in_unit(value: Fraction, suffix: str) -> str:
    return trimmed(value / quantity.parse("1" + suffix), places=4) + f" {suffix}B"


def _nearest_units(value: Fraction) -> list[str]:
    """The largest binary unit that the value reaches, and the one below."""
    reached = [unit for unit, size in BINARY.items() if value * 11 >= size * 10]
    return reached[-2:] or ["Ki"]


def _to_write(value: _Value) -> str:
    size = ceil(value.exact)
    if size % MI == 0 or size < MI:
        return f"Write {manifest(MEMORY, size)} in a manifest."
    rounded = manifest(MEMORY, ceil(value.exact / MI) * MI)
    as_typed = value.suffix in _TWINS.values() and value.exact % quantity.parse("1" + value.suffix) == 0
    exact = (
        trimmed(value.exact / quantity.parse("1" + value.suffix)) + value.suffix if as_typed else manifest(MEMORY, size)
    )
    return f"Write {exact} in a manifest, or {rounded} to round up to a binary size."


def _look_alike(value: _Value) -> tuple[str, Fraction] | None:
    """The same number under the suffix that it is easily mistaken for, and how much larger that is."""
    twin = {**_TWINS, **{decimal: binary for binary, decimal in _TWINS.items()}, "m": "Mi"}.get(value.suffix)
    if not twin or not value.exact:
        return None
    number = value.exact / quantity.parse("1" + value.suffix)
    return trimmed(number, places=9) + twin, number * quantity.parse("1" + twin) - value.exact


def _bytes_blocks(value: _Value) -> Iterator[Block]:
    units, whole = _nearest_units(value.exact), ceil(value.exact)
    if value.exact < 1024:
        yield headline(f"{value.text} is {trimmed(value.exact)} byte{'s' * (value.exact != 1)}.")
    else:
        binary, decimal = _in_unit(value.exact, units[-1]), _in_unit(value.exact, _TWINS[units[-1]])
        yield headline(f"{value.text} is {whole:,} bytes: {binary}, or {decimal}.")
        rows = [[_in_unit(value.exact, unit), _in_unit(value.exact, _TWINS[unit])] for unit in units]
        yield Table([Column("BINARY", True), Column("DECIMAL", True)], rows, indent=2)
    twin = _look_alike(value)
    if twin and value.suffix == "m" and value.exact < MI:
        yield Text(f"A lower-case m means a thousandth. Did you mean {twin[0]}? For CPU, add --cpu.")
        return
    yield Text(_to_write(value))
    if twin and value.suffix != "m":
        gap = max(twin[1], -twin[1])
        share = trimmed(gap * 100 / min(value.exact, value.exact + twin[1]), places=1)
        yield Text(
            f"{twin[0]} would be {ceil(gap):,} bytes {'more' if twin[1] > 0 else 'less'}: binary is {share}% larger."
        )


def _cpu_blocks(value: _Value) -> Iterator[Block]:
    millicores = ceil(value.exact * 1000)
    yield headline(f"{value.text} is {trimmed(value.exact, places=9)} cores: {millicores}m.")
    rounding = " Kubernetes rounds up to whole millicores." * (millicores != value.exact * 1000)
    yield Text(f"Write {manifest(CPU, millicores)} in a manifest.{rounding}")


def _target(unit: str, cpu: bool) -> Fraction:
    try:
        return typed.parse("1" + unit, cpu=cpu)[0] if unit.isalpha() else Fraction(0)
    except InvalidQuantity:
        return Fraction(0)


def run(session: Session) -> Report:
    args = session.args
    values = _values(args.names, args.cpu)
    target = _target(args.to, args.cpu) if args.to is not None else None
    if target == 0:
        raise UnitsError(
            f'--to "{args.to}" is not a unit such as {"m or cores" if args.cpu else "B, Mi, Gi, MB or GB"}'
        )
    bare = [trimmed(value.exact / target, places=9) for value in values] if target else []

    def entry(value: _Value) -> dict[str, Any]:
        resource, key, size = (CPU, "millicores", value.exact * 1000) if args.cpu else (MEMORY, "bytes", value.exact)
        return {"input": value.text, "bytes": None, key: ceil(size), "manifest": manifest(resource, ceil(size))}

    def blocks() -> Iterator[Block]:
        if bare:
            yield Verbatim(bare)
            return
        for number, value in enumerate(values):
            yield from [GAP] * bool(number)
            yield from _cpu_blocks(value) if args.cpu else _bytes_blocks(value)

    def records() -> Table:
        if bare:
            return Table([Column(args.to)], [[number] for number in bare])
        keys = ("input", "millicores" if args.cpu else "bytes", "manifest")
        return Table(
            [Column(key.upper()) for key in keys], [[str(entry(value)[key]) for key in keys] for value in values]
        )

    return Report(lambda: {"values": list(map(entry, values))}, blocks, records)
