"""Lint rules for one written quantity. The first that applies is the only one reported."""

import re
from collections.abc import Callable
from functools import lru_cache
from math import ceil

from msgspec import Struct

from kubectl_units import quantity
from kubectl_units.containers import tidy, typed
from kubectl_units.quantity import CPU, GI, KI, MEMORY, MI, InvalidQuantity, Units, is_bytes, manifest, trimmed

_UNITS = Units()


class Verdict(Struct, frozen=True):
    rule: str
    message: str  # continues "the memory limit 512m ..."
    fix: str | None


def respelt(resource: str, text: str) -> str | None:
    """The valid quantity that was most likely meant. Decimal byte units are taken for their binary twins."""
    try:
        if resource == CPU:
            return manifest(CPU, ceil(typed.parse(text, cpu=True)[0] * 1000))
        binary = re.sub(r"(?i)\s*([kmgt])i?b?$", lambda found: found[1].upper() + "i", text.strip())
        return manifest(resource, ceil(typed.parse(binary)[0]))
    except InvalidQuantity:
        return None


def _invalid(resource: str, text: str) -> Verdict | None:
    try:
        value = quantity.parse(text)
    except InvalidQuantity:
        return Verdict("invalid-quantity", "is not a quantity that Kubernetes accepts", respelt(resource, text))
    if value < 0:
        return Verdict("invalid-quantity", "is negative", text.lstrip("-"))
    if "/" in resource and value.denominator != 1:
        return Verdict("invalid-quantity", "must be a whole number", str(ceil(value)))
    return None


def _milli_bytes(resource: str, text: str) -> Verdict | None:
    value = quantity.parse(text)
    if is_bytes(resource) and quantity.suffix(text) == "m" and 0 < value < MI:
        meant = text[:-1] + "Mi"
        return Verdict(
            "milli-bytes", f"is {trimmed(value)} bytes, as m means a thousandth. Did you mean {meant}?", meant
        )
    return None


def _missing_suffix(resource: str, text: str) -> Verdict | None:
    value, suffix = quantity.parse(text), quantity.suffix(text)
    # The API server stores 1000 as 1k.
    if is_bytes(resource) and suffix in ("", "k") and 0 < value < 128 * KI:
        meant = trimmed(value) + ("Gi" if value <= 16 else "Mi")
        return Verdict("missing-suffix", f"is {trimmed(value)} bytes. Did you mean {meant}?", meant)
    if resource == CPU and suffix not in ("", "m", "u", "n", "k") and value:
        meant = text.removesuffix(suffix) + "m"
        return Verdict("missing-suffix", f"is {int(value):,} whole cores. Did you mean {meant}?", meant)
    return None


def _fractional(resource: str, text: str) -> Verdict | None:
    value = quantity.parse(text)
    if not is_bytes(resource) or (value.denominator == 1 and quantity.suffix(text) != "m") or not value:
        return None
    written = f"{trimmed(value, GI)}Gi" if value >= GI // 10 else f"{trimmed(value, MI)}Mi"
    origin = f"is {written} as the API stores it" if quantity.suffix(text) == "m" else "is not a whole number of bytes"
    return Verdict("fractional-bytes", f"{origin}, and harmless", manifest(resource, ceil(value / MI) * MI))


def _decimal(resource: str, text: str) -> Verdict | None:
    suffix = quantity.suffix(text)
    if resource != MEMORY or suffix not in ("k", "M", "G", "T") or not quantity.parse(text):
        return None
    binary = text.removesuffix(suffix) + suffix.upper() + "i"
    lost = ceil(quantity.parse(binary) - quantity.parse(text))
    return Verdict("decimal-suffix", f"is {lost:,} bytes ({_UNITS.text(MEMORY, lost)}) less than {binary}", binary)


def _untidy(resource: str, text: str) -> Verdict | None:
    size = quantity.amount(resource, text)
    if resource != MEMORY or size < MI or tidy.is_tidy(size):
        return None
    figure = f"{trimmed(size, GI, 4)} GiB, " * (size > GI)
    return Verdict("untidy-size", f"is {figure}an untidy size that packs badly", manifest(MEMORY, tidy.round_up(size)))


_CHECKS: tuple[Callable[[str, str], Verdict | None], ...] = (
    _invalid,
    _milli_bytes,
    _missing_suffix,
    _fractional,
    _decimal,
    _untidy,
)


@lru_cache(maxsize=4096)
def judge(resource: str, text: str) -> Verdict | None:
    return next((verdict for check in _CHECKS if (verdict := check(resource, text.strip()))), None)
