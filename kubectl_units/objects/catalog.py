"""The small kinds of a cluster, fetched only if something asks for them, and only once."""

from collections.abc import Callable, Iterable
from typing import Any

from kubectl_units.errors import Unavailable
from kubectl_units.objects.meta import Object


class Catalog:
    def __init__(self, fetch: Callable[[Any, str | None], Iterable[Any]]) -> None:
        self._fetch = fetch
        self._known: dict[tuple[type, str | None], dict[str, Any] | Unavailable] = {}
        self._indexes: dict[tuple[object, str | None], dict[Any, list[Any]]] = {}

    def _by_path[K: Object](self, kind: type[K], namespace: str | None) -> dict[str, K]:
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

    def all[K: Object](self, kind: type[K], namespace: str | None = None) -> list[K]:
        """Raises `Unavailable`, as `get` does, if the kind cannot be read."""
        return list(self._by_path(kind, namespace).values())

    def get[K: Object](self, kind: type[K], name: str, namespace: str | None = None) -> K | None:
        everywhere = self._known.get((kind, None))
        known = everywhere if isinstance(everywhere, dict) else self._by_path(kind, namespace)
        return known.get(f"{namespace}/{name}" if kind.NAMESPACED else name)

    def grouped[K: Object, T](
        self, kind: type[K], key: Callable[[K], T], namespace: str | None = None
    ) -> dict[T, list[K]]:
        """An index, built once for each `key` function."""
        if (key, namespace) not in self._indexes:
            groups: dict[T, list[K]] = {}
            for found in self.all(kind, namespace):
                groups.setdefault(key(found), []).append(found)
            self._indexes[key, namespace] = groups
        return self._indexes[key, namespace]

    def optional[K: Object](self, kind: type[K], namespace: str | None = None) -> list[K]:
        """For kinds that only add detail to an answer."""
        try:
            return self.all(kind, namespace)
        except Unavailable:
            return []
