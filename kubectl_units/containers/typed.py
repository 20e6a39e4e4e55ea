"""Sizes as people type them, which is looser than what Kubernetes accepts."""

import re
from fractions import Fraction

from kubectl_units import quantity
from kubectl_units.quantity import InvalidQuantity

_TYPED = re.compile(r"\s*\+?([0-9.,_ ]*[0-9.](?:[eE][+-]?[0-9]+)?)\s*([A-Za-z]*)\s*")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([,_ ])[0-9]{3}(\1[0-9]{3})*(\.[0-9]*)?")
_CORES = {"": "", "m": "m", "u": "u", "n": "n", "k": "k", "millicores": "m", "millicore": "m", "mcpu": "m"}
_CORES |= dict.fromkeys(("core", "cores", "cpu", "cpus", "vcpu", "vcpus"), "")
_WORDS = {"kilo": "k", "mega": "M", "giga": "G", "tera": "T", "kibi": "Ki", "mebi": "Mi", "gibi": "Gi", "tebi": "Ti"}


def _number(digits: str, text: str) -> str:
    if not re.search("[,_ ]", digits):
        return digits
    if _GROUPED.fullmatch(digits):
        return re.sub("[,_ ]", "", digits)
    raise InvalidQuantity(
        f'"{text}" is ambiguous: a comma or a space here could mark decimals or thousands; write 1.5 or 1500'
    )


def byte_suffix(unit: str, text: str) -> str:
    """The Kubernetes suffix for a typed unit."""
    lower = unit.lower()
    prefix = re.sub("bytes?$", "", lower)
    if unit in ("", "B", "m") or lower in ("byte", "bytes"):
        return "m" if unit == "m" else ""
    if prefix in _WORDS:
        return _WORDS[prefix]
    if not (found := re.fullmatch("([kmgtpe])(i?)(b?)", lower)):
        raise InvalidQuantity(f'"{text}" has an unknown unit: use one such as Mi, GiB or GB (or --cpu for cores)')
    letter = found[1].upper()
    decimal = "k" if letter == "K" else letter
    if found[2]:
        return f"{letter}i"
    if re.fullmatch("[A-Z]b", unit):
        raise InvalidQuantity(f'"{text}" is ambiguous: {unit} could mean bits or bytes; write {letter}B or {letter}iB')
    if not found[3] and unit != decimal:
        raise InvalidQuantity(
            f'"{text}" is ambiguous: {unit} is binary to a JVM or Docker, and invalid in Kubernetes; '
            f"write {letter}i (binary) or {decimal} (decimal)"
        )
    return decimal


def parse(text: str, *, cpu: bool = False) -> tuple[Fraction, str]:
    """The value in bytes or cores, and the Kubernetes suffix for the unit that it was typed in."""
    found = _TYPED.fullmatch(" ".join(text.split())[: quantity.MAX_LENGTH + 1])
    if not found or not re.search("[0-9]", found[1]):
        expected = "500m or 1.5" if cpu else "1536Mi, 1.5 GiB or 129e6"
        raise InvalidQuantity(f'"{text[:40]}" is not a size of zero or more, such as {expected}')
    number, unit = _number(found[1], text), found[2]
    if cpu and (unit if len(unit) == 1 else unit.lower()) not in _CORES:
        raise InvalidQuantity(f'"{text}" is not an amount of CPU: write cores (1.5) or millicores (1500m)')
    suffix = _CORES[unit.lower()] if cpu else byte_suffix(unit, text)
    if "e" in number.lower():  # an exponent is a suffix itself, and cannot take a second
        return quantity.parse(number) * quantity.parse("1" + suffix), suffix
    return quantity.parse(number + suffix), suffix
