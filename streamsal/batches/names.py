"""Distinct names for addresses that look alike once their secrets are left out."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from streamsal.media.addresses import scheme
from streamsal.media.read.request import NamedAddress, Target, name_of, stem_of


def told_apart(sources: Sequence[Target]) -> list[Target]:
    """Look-alikes are numbered in the order given. A hash would help to guess the secrets."""
    addresses = [source for source in dict.fromkeys(sources) if scheme(source)]
    stems = Counter(stem_of(source).casefold() for source in set(sources))
    names, taken = Counter(map(name_of, addresses)), set(stems)
    renamed: dict[Target, Target] = {}
    for address in addresses:
        stem, name = stem_of(address), name_of(address)
        if stems[stem.casefold()] > 1:
            number = next(n for n in count(1) if f"{stem}-{n}".casefold() not in taken)
            named = renamed[address] = NamedAddress(address)
            named.stem = f"{stem}-{number}"
            named.name = f"{name} #{number}" if names[name] > 1 else name
            taken.add(named.stem.casefold())
    return [renamed.get(source, source) for source in sources]
