"""Look up the implementations of an extension point: each is one module of its package."""

import pkgutil
from collections.abc import Iterator, Mapping
from importlib import import_module


class Registry[Item](Mapping[str, Item]):
    """Maps each module name in `package`, except `base`, to that module's `attribute`.

    `first` lists the names that come first, in order; the others follow alphabetically.
    """

    def __init__(self, package: str, attribute: str, first: tuple[str, ...] = ()) -> None:
        self._package, self._attribute = package, attribute
        names = {module.name for module in pkgutil.iter_modules(import_module(package).__path__)}
        self._names = [*first, *sorted(names - {"base", *first})]

    def __getitem__(self, name: str) -> Item:
        if name not in self._names:
            raise KeyError(name)
        return getattr(import_module(f"{self._package}.{name}"), self._attribute)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
