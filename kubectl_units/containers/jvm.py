"""The largest heap that a container's JVM may take. Only size flags are ever quoted from its environment."""

import re
from fractions import Fraction

from msgspec import Struct

from kubectl_units.objects.meta import Resources
from kubectl_units.objects.pod import Container
from kubectl_units.quantity import MEMORY, MI, amount, ceil_div

# HotSpot's default MaxHeapSize on 64 bits, which is also where MinRAMPercentage stops applying.
_SMALL_HEAP = 130862280
_ALIGNMENT = 2 * MI
_OPTION_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
# Start scripts pass these on by convention; the JVM itself ignores them.
_BY_CONVENTION = re.compile(r"\w*(JAVA|JVM)_(OPTS|OPTIONS|ARGS)(_APPEND)?|\w+_HEAP_OPTS|CATALINA_OPTS")
_FLAG = re.compile(
    r"-(?:(Xmx|Xms)|XX:(MaxHeapSize|InitialHeapSize|MaxRAM|M(?:ax|in)RAMPercentage|MaxRAMFraction)=)([0-9.]{1,20}[A-Za-z]{0,3})"
)
_SYNONYMS = {"MaxHeapSize": "Xmx", "InitialHeapSize": "Xms"}
_TAKES_VALUE = (
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--add-opens",
    "--add-exports",
    "--add-modules",
)
_JAVA_IMAGE = re.compile(
    r"(^|/)(openjdk|eclipse-temurin|amazoncorretto|ibm-semeru-runtimes|sapmachine|tomcat|jetty|java\d*(-\w+)?)([:@]|$)"
)
_REFERENCE = re.compile(r"\$\((\w+)\)|\$\{(\w+)\}|\$(\w+)")


class Heap(Struct):
    size: int | None  # None if it is a share of a node whose size we do not know
    source: str  # the deciding flag; empty for the JVM's default
    assumed: str = ""  # the variable that the flag is in, if only a start script would pass it on
    invalid: str = ""  # a flag that keeps the JVM from starting


def _bytes(text: str) -> int | None:
    """k, m, g and t are powers of 1024, in either case."""
    found = re.fullmatch("([0-9]+)([kmgt]?)", text.lower())
    return int(found[1]) << 10 * " kmgt".index(found[2] or " ") if found else None


def _words(text: str) -> list[str]:
    return re.sub("[\"']", " ", text).replace("\\\n", " ").split()


def _command_line(container: Container, variables: dict[str, str]) -> tuple[list[str], bool]:
    """The options before the main class or jar, and whether `java` is launched in plain sight."""
    line = " ".join(container.command + container.args)
    words = _words(_REFERENCE.sub(lambda found: variables.get(found[found.lastindex or 0], "-")[:4096], line))
    launch = next((at for at, word in enumerate(words) if word.rpartition("/")[2] == "java"), None)
    if launch is None:
        return words, False
    options, rest = [], iter(words[launch + 1 :])
    for word in rest:
        if word in ("-jar", "-m", "--module") or not word.startswith(("-", "@")):
            break
        if word in _TAKES_VALUE:
            next(rest, None)
        options.append(word)
    return options, True


def _flags(words: list[str]) -> dict[str, tuple[str, str]]:
    """The last of each size flag, with its value and its spelling."""
    found = (flag for word in words if (flag := _FLAG.fullmatch(word)))
    return {_SYNONYMS.get(flag[2], flag[1] or flag[2]): (flag[3], flag[0]) for flag in found}


def _share(flags: dict[str, tuple[str, str]], name: str, default: Fraction) -> Fraction:
    value = flags.get(name, ("", ""))[0]
    return Fraction(value) / 100 if re.fullmatch(r"[0-9]+(\.[0-9]*)?", value) else default


def _ergonomic(flags: dict[str, tuple[str, str]], memory: int) -> tuple[int, str]:
    small = int(memory * _share(flags, "MinRAMPercentage", Fraction(1, 2)))
    if small < _SMALL_HEAP:
        return small, flags.get("MinRAMPercentage", ("", ""))[1]
    fraction, spelling = flags.get("MaxRAMFraction", ("4", ""))
    share = _share(flags, "MaxRAMPercentage", Fraction(1, _bytes(fraction) or 4))
    return max(int(memory * share), _SMALL_HEAP), flags.get("MaxRAMPercentage", ("", spelling))[1]


def memory_limit(container: Container, pod_level: Resources | None) -> int:
    """Zero if there is none."""
    inherited = pod_level.limits.get(MEMORY, 0) if pod_level else 0
    return amount(MEMORY, container.resources.limits.get(MEMORY, 0)) or amount(MEMORY, inherited)


def heap(container: Container, pod_level: Resources | None = None) -> Heap | None:
    """None if nothing shows that the container runs a JVM."""
    variables = {variable.name: variable.value for variable in container.env}
    options, launches = _command_line(container, variables)
    tool, launcher, last = (_words(variables.get(name, "")) for name in _OPTION_VARIABLES)
    flags, assumed = _flags(tool + launcher + options + last), ""
    conventional = [name for name in variables if _BY_CONVENTION.fullmatch(name)]
    if not launches and not flags.keys() & {"Xmx", "MaxRAMPercentage"}:
        assumed = next((name for name in reversed(conventional) if _flags(_words(variables[name]))), "")
        flags |= _flags(_words(variables.get(assumed, "")))
    if not (
        flags or launches or conventional or variables.keys() & _OPTION_VARIABLES or _JAVA_IMAGE.search(container.image)
    ):
        return None
    sizes = {name: _bytes(flags[name][0]) for name in ("Xmx", "Xms", "MaxRAM") if name in flags}
    if invalid := next((flags[name][1] for name, size in sizes.items() if size is None), ""):
        return Heap(None, invalid, assumed, invalid)
    size, source = sizes.get("Xmx"), flags.get("Xmx", ("", ""))[1]
    if not size:
        hidden = container.env_from or any(
            v.value_from for v in container.env if v.name in (*_OPTION_VARIABLES, *conventional)
        )
        if hidden and not flags:
            return Heap(None, "flags that are set outside the manifest")
        memory = sizes.get("MaxRAM") or memory_limit(container, pod_level)
        size, source = _ergonomic(flags, memory) if memory else (0, flags.get("MaxRAMPercentage", ("", ""))[1])
        if (initial := sizes.get("Xms") or 0) > size:
            size, source = initial, flags["Xms"][1]
    return Heap(ceil_div(size, _ALIGNMENT) * _ALIGNMENT or None, source, assumed)
