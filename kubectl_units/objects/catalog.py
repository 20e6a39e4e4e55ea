"""The small kinds of a cluster, fetched only if something asks for them, and only once."""

from collections.abc import Callable, Iterable
from typing import Any

from kubectl_units.errors import Unavailable
from kubectl_units.objects.meta import K


class Catalog:
    def __init__(self, fetch: Callable[[Any, str | None], Iterable[Any]]) -> None:
        self._fetch = fetch
        self._known: dict[tuple[type, str | None], dict[str, Any] | Unavailable] = {}

    def _by_path(self, kind: type[K], namespace: str | None) -> dict[str, K]:
        key = (kind, namespace if kind.NAMESPACED else None)
        if key not in self._known:
            try:
                self._known[key] = {found.path: found for found in self._fetch(*key)}
            except Unavailable as error:
                self._known[key] = error
        known = self._known[key]
        if isinstance(known, Unavailable):
            raise known
        return known

    def all(self, kind: type[K], namespace: str | None = None) -> list[K]:
        """Raises `Unavailable`, as `get` does, if the kind cannot be read."""
        return list(self._by_path(kind, namespace).values())

    def get(self, kind: type[K], name: str, namespace: str | None = None) -> K | None:
        return self._by_path(kind, namespace).get(f"{namespace}/{name}" if kind.NAMESPACED else name)

    def optional(self, kind: type[K], namespace: str | None = None) -> list[K]:
        """For kinds that only add detail to an answer."""
        try:
            return self.all(kind, namespace)
        except Unavailable:
            return []
