"""Words, names and places, as other libraries list them."""

import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from pathlib import Path
from string import digits

from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.text._deid._lists import LISTS, WARD_LISTS, fold, union, words_of

# Ranks in the United States census of 1990: the last that is common, and the last that is not rare.
_GIVEN_NAME_RANKS = (600, 5_000)
_SURNAME_RANKS = (2_500, 20_000)
_SHORTEST_SURNAME_IN_CONCEPT = 5  # letters; a shorter word that no dictionary has is an abbreviation
_HEADS = union("heads", "weak_heads")


class Frequency(IntEnum):
    """How many people have a name."""

    NONE = 0
    RARE = 1
    OCCASIONAL = 2
    COMMON = 3


@dataclass(frozen=True)
class Sources:
    """All that is known of English words out of context. Names and places are folded."""

    lemmas: Mapping[str, str]  # by word form; proper nouns have capitals
    counts: Mapping[str, int]  # in pyspellchecker's corpus
    medical: frozenset[str]
    given_names: Mapping[str, Frequency]
    surnames: Mapping[str, Frequency]
    towns: frozenset[str]
    cities: frozenset[str]  # the towns that are large enough for an airport
    states: frozenset[str]
    state_codes: frozenset[str]
    countries: frozenset[str]


def dictionary(language: str) -> Mapping[str, str]:
    """Each word form's lemma."""
    from simplemma.strategies import DefaultDictionaryFactory

    return DefaultDictionaryFactory().get_dictionary(language)


def load_sources() -> Sources:
    """Read every list, which takes a second or so."""
    from faker.providers.address.en_US import Provider as Addresses
    from spellchecker import SpellChecker

    lemmas = dictionary("en")
    given_names = _names("first_", ("first:female", "first:male"), _GIVEN_NAME_RANKS)
    given_names |= dict.fromkeys(LISTS["nicknames"], Frequency.COMMON)
    surnames = _names("last_", ("last",), _SURNAME_RANKS)
    common = {name for names in (given_names, surnames) for name in names if names[name] is Frequency.COMMON}
    medical = union("drugs", "terms", "harmless", "units", *WARD_LISTS)
    cities = _cities()
    countries = (name.partition(" (")[0].removesuffix(" of America") for name in Addresses.countries)
    return Sources(
        lemmas=lemmas,
        counts=SpellChecker().word_frequency.dictionary,
        medical=medical | (_concept_words(lemmas) - common - union("eponyms", "shared_eponyms")),
        given_names=given_names,
        surnames=surnames,
        towns=cities | _towns(),
        cities=cities,
        states=_folded(Addresses.states),
        state_codes=_folded([*Addresses.states_abbr, "DC"]),
        countries=_folded([*countries, *LISTS["countries"]]),
    )


def _folded(places: Iterable[str]) -> frozenset[str]:
    """Places as the project's lists write phrases, with underscores between their words."""
    return frozenset("_".join(words_of(place)) for place in places) - {""}


def _towns() -> frozenset[str]:
    import zipcodes

    # A few areas at a time, since `list_all` takes twice as long and keeps 120 MB for good.
    prefixes = map("".join, product(digits, repeat=2))
    return _folded({area["city"] for prefix in prefixes for area in zipcodes.similar_to(prefix)})


def _cities() -> frozenset[str]:
    import airportsdata
    from faker.providers import geo
    from faker.providers.address import en_GB, en_IN

    cities = {city for airport in airportsdata.load("IATA").values() for city in airport["city"].split("/")}
    cities.update(en_GB.Provider.counties, en_IN.Provider.cities)
    cities.update(city for _, _, city, *_ in geo.Provider.land_coords)
    return _folded(cities)


def _names(prefix: str, census_files: Iterable[str], ranks: tuple[int, int]) -> dict[str, Frequency]:
    """Given names or surnames: the census has the most, and Faker has recent ones and other countries'."""
    import names
    from faker.providers import person

    last_common, last_occasional = ranks
    common = _faker_names(("en_US", "en_GB"), prefix)
    occasional = _faker_names(("en", "en_IE"), prefix)
    rare = _faker_names([module.name for module in pkgutil.iter_modules(person.__path__)], prefix)
    for file in census_files:
        lines = Path(names.FILES[file]).read_text(encoding="ascii").lower().splitlines()
        ranked = [line.partition(" ")[0] for line in lines]
        common.update(ranked[:last_common])
        occasional.update(ranked[:last_occasional])
        rare.update(ranked)
    return (
        dict.fromkeys(rare, Frequency.RARE)
        | dict.fromkeys(occasional, Frequency.OCCASIONAL)
        | dict.fromkeys(common, Frequency.COMMON)
    )


def _faker_names(locales: Iterable[str], prefix: str) -> set[str]:
    """The words of the lists whose attribute starts with `prefix`."""
    names: set[str] = set()
    for locale in locales:
        provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
        for attribute, values in vars(provider).items():
            if attribute.startswith(prefix) and isinstance(values, tuple | list | dict):
                names.update(name for name in values if isinstance(name, str))
    return {word for word in words_of(" ".join(names)) if len(word) > 1}


def _concept_words(lemmas: Mapping[str, str]) -> set[str]:
    """The words of the vocabulary's concepts, less the surname in one such as "Horowitz index"."""
    found: set[str] = set()
    for concept in vocabulary().values():
        for name in (concept.name, *concept.synonyms):
            words = words_of(fold(name))
            if len(words) > 1 and words[-1] in _HEADS:
                words = [word for word in words if word in lemmas or len(word) < _SHORTEST_SURNAME_IN_CONCEPT]
            found.update(words)
    return found
