"""Kubernetes quantities: exact parsing, and formatting for people and for manifests.

An *amount* is an integer in a resource's base unit: millicores for cpu, bytes for memory, storage and
hugepages, and a count for everything else.
"""

import re
from fractions import Fraction
from functools import lru_cache

CPU, MEMORY, DISK, PODS, PID = "cpu", "memory", "ephemeral-storage", "pods", "pid"
KI, MI, GI = 2**10, 2**20, 2**30

Quantity = str | int | float
Amounts = dict[str, int]
Exact = int | Fraction

BINARY = {suffix: 1024**power for power, suffix in enumerate(("Ki", "Mi", "Gi", "Ti", "Pi", "Ei"), 1)}
DECIMAL_EXPONENT = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
MAX_EXPONENT = 1000
MAX_LENGTH = 200

_NANO = 10**9
_GRAMMAR = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:([KMGTPE]i|[numkMGTPE])|[eE]([+-]?[0-9]+))?")


class InvalidQuantity(ValueError):
    """Text that the API server would refuse, or that is past our limits."""


@lru_cache(maxsize=256, typed=True)
def _nanos(quantity: Quantity) -> int:
    text = str(quantity).strip()
    if len(text) > MAX_LENGTH:
        raise InvalidQuantity(f'"{text[:20]}..." is longer than the limit of {MAX_LENGTH} characters')
    match = _GRAMMAR.fullmatch(text)
    if not text or not match:
        raise InvalidQuantity(f'"{text}" is not a Kubernetes quantity')
    sign, whole, decimals, unit, written_exponent = match.groups("")
    exponent = int(written_exponent) if written_exponent else DECIMAL_EXPONENT.get(unit, 0)
    if abs(exponent) > MAX_EXPONENT:
        raise InvalidQuantity(f'the exponent of "{text}" is past the limit of {MAX_EXPONENT}')
    # Upstream reads a bare suffix as zero, except where its int64 fast path does not apply.
    if not whole + decimals and (unit in ("Pi", "Ei") or exponent < -9):
        raise InvalidQuantity(f'"{text}" has no digits')
    value = int(whole + decimals or "0") * BINARY.get(unit, 1)
    shift = exponent + 9 - len(decimals)
    nanos: int = value * 10**shift if shift >= 0 else ceil_div(value, 10**-shift)
    if unit in BINARY:
        nanos = min(nanos, (2**63 - 1) * _NANO)
    return -nanos if sign == "-" else nanos


def parse(quantity: Quantity) -> Fraction:
    """The value that apimachinery gives a quantity: exact, rounded away from zero at 10^-9."""
    return Fraction(_nanos(quantity), _NANO)


@lru_cache(maxsize=8192, typed=True)
def milli(quantity: Quantity) -> int:
    """Thousandths, rounded up, as API defaulting stores each entry of a resource list."""
    return ceil_div(_nanos(quantity), 10**6)


def from_milli(resource: str, thousandths: int) -> int:
    return thousandths if resource == CPU else -(-thousandths // 1000)


def amount(resource: str, quantity: Quantity) -> int:
    return from_milli(resource, milli(quantity))


def amounts(quantities: dict[str, Quantity]) -> Amounts:
    return {name: from_milli(name, milli(value)) for name, value in quantities.items()}


def suffix(quantity: Quantity) -> str:
    """The unit suffix of a valid quantity; empty for a plain number or an exponent."""
    match = _GRAMMAR.fullmatch(str(quantity).strip())
    return (match and match[4]) or ""


def ceil_div(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


def is_bytes(resource: str) -> bool:
    return resource in (MEMORY, DISK, "storage") or resource.startswith("hugepages-")


def manifest(resource: str, value: int) -> str:
    """The shortest exact spelling of an amount in a manifest, with binary suffixes for bytes."""
    if resource == CPU:
        return f"{value}m" if value % 1000 else str(value // 1000)
    if value and is_bytes(resource):
        for unit, size in reversed(BINARY.items()):
            if value % size == 0:
                return f"{value // size}{unit}"
    return str(value)


def quantities(values: Amounts) -> dict[str, Quantity]:
    return {name: manifest(name, value) for name, value in values.items()}


def fixed(value: Exact, per: int = 1, places: int = 2) -> str:
    """`value / per` in decimal. Places are added until a non-zero figure stops looking like zero."""
    top, bottom = abs(value.numerator), value.denominator * per
    while not (digits := (2 * top * 10**places + bottom) // (2 * bottom)) and top:
        places += 1
    text = str(digits).rjust(places + 1, "0")
    sign = "-" if value < 0 else ""
    return f"{sign}{text[:-places]}.{text[-places:]}" if places else sign + text


def trimmed(value: Exact, per: int = 1, places: int = 3) -> str:
    """Like `fixed`, without trailing zeros."""
    return fixed(value, per, places).rstrip("0").rstrip(".")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


class Units:
    """Writes amounts for people, with bytes in one chosen unit."""

    SIZES = (("Gi", GI), ("Mi", MI), ("G", 10**9), ("M", 10**6))

    def __init__(self, unit: str = "Gi") -> None:
        self.size = dict(self.SIZES)[unit]
        self.label = unit + "B"

    def cell(self, resource: str, value: Exact | None) -> str:
        """A bare number for a column: cores, the byte unit, or a count."""
        if value is None:
            return "unknown"
        if resource == CPU:
            return fixed(value, 1000)
        return fixed(value, self.size) if is_bytes(resource) else str(value)

    def text(self, resource: str, value: Exact) -> str:
        """A figure with its unit for a sentence. Small figures step down to a unit that shows them."""
        if resource == CPU:
            if -1000 < value < 1000:
                return trimmed(value) + "m"
            return trimmed(value, 1000, 4) + (" core" if value == 1000 else " cores")
        if not is_bytes(resource):
            return f"{int(value):,}"
        magnitude = max(value, -value)
        if not value or magnitude * 10 >= self.size:
            return f"{fixed(value, self.size)} {self.label}"
        for label, size in (("MiB", MI), ("KiB", KI)):
            if magnitude >= size:
                return f"{trimmed(value, size, 2)} {label}"
        return trimmed(value) + (" byte" if magnitude == 1 else " bytes")

    def of(self, resource: str, value: Exact) -> str:
        """Such as "6.50 GiB of memory", "310m of CPU", "2 cores" or "2 nvidia.com/gpu"."""
        if resource == PODS:
            return plural(int(value), "pod slot")
        if resource == CPU:
            return self.text(CPU, value) + " of CPU" * (-1000 < value < 1000)
        return self.text(resource, value) + (" of " if is_bytes(resource) else " ") + resource

    def listed(self, values: Amounts) -> str:
        """In one fixed order, memory first."""
        names = sorted(values, key=lambda name: (name != MEMORY, name != CPU, name == PODS, name))
        *most, last = [self.of(name, values[name]) for name in names] or [""]
        return f"{', '.join(most)} and {last}" if most else last

    def name(self, resource: str) -> str:
        return "cores" if resource == CPU else self.label if is_bytes(resource) else "count"
