"""Finding the pods, workloads and manifests that a user names."""

from collections.abc import Callable, Iterable, Iterator
from typing import cast

from kubectl_units.cluster import files
from kubectl_units.commands.session import Session
from kubectl_units.errors import UnitsError, did_you_mean
from kubectl_units.objects import selectors
from kubectl_units.objects.meta import Object, Part
from kubectl_units.objects.pod import Pod
from kubectl_units.objects.workload import WORKLOADS, Workload
lazy from kubectl_units.accounting.templates import owned

_KINDS: dict[str, type[Workload] | None] = {
    **dict.fromkeys(("po", "pod", "pods")),
    **{word: kind for kind, short in WORKLOADS.items() for word in (short, kind.__name__.lower(), kind.PLURAL)},
}


def targets(words: list[str]) -> list[str]:
    """kubectl takes `deploy web` for `deploy/web`."""
    if len(words) > 1 and words[0].lower() in _KINDS and not any("/" in word for word in words):
        return [f"{words[0]}/{name}" for name in words[1:]]
    return words


def _one[K: Object](session: Session, what: str, name: str, found: list[K], others: Callable[[], Iterable[K]]) -> K:
    def names() -> Iterator[str]:
        yield from (other.name for other in others())

    if not found or not name:
        raise session.not_found(what, name, names(), session.scope)
    if len(found) > 1:
        raise UnitsError(f'{what} "{name}" is in several namespaces ({", ".join(f.namespace for f in found)}): add -n')
    return found[0]


def find_pod(session: Session, word: str) -> Pod:
    source, namespace = session.source, session.namespace
    prefix, _, name = word.rpartition("/")
    if _KINDS.get(prefix.lower().partition(".")[0]):
        raise UnitsError(f'"{word}" is a workload: name one of its pods')
    if prefix and prefix.lower() not in _KINDS:
        namespace = prefix  # as this plugin prints it
    found = list(source.pods(Part.ALL, namespace, name=name, finished=True)) if name else []
    if not found and namespace != session.namespace:
        hint = did_you_mean(prefix, _KINDS)
        raise UnitsError(f'"{word}" is neither a pod in namespace "{prefix}" nor a kind that makes pods{hint}')
    return _one(session, "pod", name, found, lambda: source.pods(Part.IDENTITY, namespace))


def find(session: Session, word: str) -> Pod | Workload:
    prefix, _, name = word.rpartition("/")
    kind = _KINDS.get(prefix.lower().partition(".")[0])
    if kind is None:
        return find_pod(session, word)
    source, namespace = session.source, session.namespace
    found = list(source.listing(kind, namespace, name=name))
    return _one(session, kind.__name__, name, found, lambda: source.listing(kind, namespace))


def pods_of(session: Session, workload: Workload) -> list[Pod]:
    selector = selectors.describe(workload.spec.selector)
    found = session.source.pods(Part.ALL, workload.namespace, selector=selector)
    return owned(workload, session.optional(found, f"the pods of {workload.title} are unknown") or [])


def manifests(paths: list[str]) -> list[Pod | Workload]:
    found = [
        document
        for path in files.expand(paths)
        for document in files.Reader((Pod, *WORKLOADS)).objects(files.read_text(path), files.label(path))
    ]
    if not found:
        raise UnitsError(f"{', '.join(map(files.label, paths))} holds no pod or workload")
    for item in cast("list[Pod | Workload]", found):
        if not (item if isinstance(item, Pod) else item.template).spec.containers:
            raise UnitsError(f"{type(item).__name__}/{item.name} in {', '.join(paths)} has no containers")
    return cast("list[Pod | Workload]", found)
