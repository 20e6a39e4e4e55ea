"""The flags that commands share, and the types of their values."""

import argparse
import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from math import ceil
from typing import Any, NoReturn

from kubectl_units import quantity
from kubectl_units.containers import typed
from kubectl_units.errors import UnitsError, did_you_mean
from kubectl_units.output.report import FORMATS
from kubectl_units.quantity import CPU, DISK, MEMORY, MI, Amounts, InvalidQuantity, Units

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_RESOURCE_NAMES = {"mem": MEMORY, "disk": DISK, "gpu": "nvidia.com/gpu"}


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, summary: str, examples: Iterable[str]) -> None:
        super().__init__(
            prog=f"kubectl units {command}",
            description=summary,
            epilog="examples:\n" + "\n".join(f"  kubectl units {command} {line}".rstrip() for line in examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.usage = f"{self.prog} [flags]"
        self.set_defaults(output="table", no_headers=False, unit="Gi")

    @property
    def known(self) -> dict[str, argparse.Action]:
        return self._option_string_actions

    def names(self, metavar: str, description: str, nargs: str = "*") -> None:
        self.usage = f"{self.prog} {f'[{metavar}]' if nargs != '+' else metavar} [flags]"
        self.add_argument("names", nargs=nargs, metavar=metavar, help=description)

    def error(self, message: str) -> NoReturn:
        if unknown := re.match("unrecognized arguments: (-[^ =]+)", message):
            # Only the flag is repeated: what follows it may be a token.
            message = f"unknown flag {unknown[1]}{did_you_mean(unknown[1], self.known)}"
        raise UnitsError(f"{message.removeprefix('argument ')}; see `{self.prog} --help`")


def choice(options: Iterable[str], aliases: dict[str, str] | None = None, metavar: str = "") -> dict[str, Any]:
    """Arguments for `add_argument`: one of some words, in any case, with a suggestion for a typo."""
    words = list(options)
    spellings = {word.lower(): word for word in words} | (aliases or {})

    def pick(text: str) -> str:
        if text.lower() not in spellings:
            raise argparse.ArgumentTypeError(f'"{text}" is not one of {", ".join(words)}{did_you_mean(text, words)}')
        return spellings[text.lower()]

    short = len("".join(words)) < 34
    return {"type": pick, "choices": words, "metavar": metavar or ("|".join(words) if short else "NAME")}


def duration(text: str) -> float:
    """Seconds. A bare number is seconds, as with kubectl."""
    if re.fullmatch("[0-9]{1,9}", text):
        return int(text)
    if not re.fullmatch(r"([0-9]{1,6}(\.[0-9]{1,9})?(ms|[smhdw]))+", text):
        raise argparse.ArgumentTypeError(f'"{text}" is not a duration such as 30s, 2m or 14d')
    return min(1e9, sum(float(number) * _SECONDS[unit] for number, unit in re.findall("([0-9.]+)([a-z]+)", text)))


def percentage(text: str) -> Fraction:
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,9})?%?", text):
        raise argparse.ArgumentTypeError(f'"{text}" is not a percentage such as 80')
    return Fraction(text.rstrip("%")) / 100


def count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", digits := text.replace(",", "")):
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number under a billion')
    return int(digits)


def resource_name(text: str) -> str:
    return _RESOURCE_NAMES.get(text, text)


def amount_of(resource: str) -> Callable[[str], int]:
    def read(text: str) -> int:
        try:
            if resource != CPU and not quantity.is_bytes(resource):
                return count(text)
            value, suffix = typed.parse(text, cpu=resource == CPU)
        except InvalidQuantity as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        if resource != CPU and suffix in ("", "m") and 0 < value < MI // 8:
            meant = text.strip().removesuffix("m") + ("Mi" if suffix or value > 256 else "Gi")
            raise argparse.ArgumentTypeError(f"{text} is only {Units().text(resource, value)}; did you mean {meant}?")
        if value >= 2**63 // 1000:
            raise argparse.ArgumentTypeError(f"{text} is larger than any machine")
        return ceil(value * 1000 if resource == CPU else value)

    return read


def amounts(text: str) -> Amounts:
    """Such as cpu=250m,memory=1536Mi."""
    found = {}
    for pair in re.split(r",(?![0-9]{3})", text):
        name, equals, value = pair.partition("=")
        name = resource_name(name.strip())
        if not equals or not ("/" in name or name == CPU or quantity.is_bytes(name)) or name == "storage":
            hint = did_you_mean(name, (CPU, MEMORY, DISK)) if equals else ""
            raise argparse.ArgumentTypeError(f'"{pair}" is not RESOURCE=QUANTITY, such as memory=1Gi{hint}')
        found[name] = amount_of(name)(value)
    return found


def add_output(parser: Parser, *, with_unit: bool = True) -> None:
    group = parser.add_argument_group("output")
    forms = choice(FORMATS, {"md": "markdown", "yml": "yaml"}, "FORMAT")
    group.add_argument("-o", "--output", **forms, help=", ".join(FORMATS))
    group.add_argument("--no-headers", action="store_true", help="print only the rows")
    if with_unit:
        sizes = [name for name, _ in Units.SIZES]
        spellings = {name.lower() + "b": name for name in sizes}
        group.add_argument("--unit", **choice(sizes, spellings), help="the unit of byte columns (default Gi)")


def add_manifests(parser: Parser) -> None:
    parser.add_argument(
        "-f",
        "--filename",
        action="append",
        default=[],
        metavar="PATH",
        help="manifests that are not in the cluster yet: a file, a folder or - (repeatable)",
    )


def add_selector(parser: Parser, what: str) -> None:
    parser.add_argument("-l", "--selector", default="", help=f"only {what} with these labels")


def add_label_columns(parser: Parser) -> None:
    parser.add_argument(
        "-L",
        "--label-columns",
        action="extend",
        type=lambda text: [key for key in text.split(",") if key],
        default=[],
        metavar="KEYS",
        help="labels to show as columns",
    )


def add_cluster(parser: Parser) -> None:
    scope = parser.add_argument_group("cluster")
    scope.add_argument("-n", "--namespace", default="", help="default: the context's, or all of a saved cluster")
    scope.add_argument("-A", "--all-namespaces", action="store_true", help="every namespace")
    saved = scope.add_mutually_exclusive_group()
    saved.add_argument(
        "--from",
        dest="saved",
        action="append",
        default=[],
        metavar="FILE",
        help="a cluster saved by `kubectl get -o json` or `-o yaml` (repeatable; - is standard input)",
    )
    saved.add_argument("--demo", action="store_true", help="a small built-in saved cluster")
    group = parser.add_argument_group("connection, as in kubectl")
    for flag in ("--kubeconfig", "--certificate-authority", "--client-certificate", "--client-key"):
        group.add_argument(flag, default="", metavar="FILE")
    for flag in ("--context", "--cluster", "--user", "--tls-server-name"):
        group.add_argument(flag, default="", metavar="NAME")
    group.add_argument("-s", "--server", default="", metavar="URL")
    group.add_argument("--token", default="")
    group.add_argument("--insecure-skip-tls-verify", action="store_true")
    group.add_argument("--as", dest="as_user", default="", metavar="USER")
    group.add_argument("--as-group", dest="as_groups", action="append", default=[], metavar="GROUP")
    group.add_argument("--as-uid", default="", metavar="UID")
    group.add_argument("--request-timeout", type=duration, default=0, metavar="TIME", help="bounds each whole request")
