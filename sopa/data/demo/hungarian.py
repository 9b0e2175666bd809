"""Hungarian nouns in two numbers and seventeen cases, with vowel harmony."""

# ruff: noqa: SIM905 (word lists are more readable as whitespace-separated strings)

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sopa.data.demo.entry import Entry

REGULAR = """
    ablak asztal bank barát bolt bor busz csillag csomag dob doboz falat gomb hang harang
    kabát kalap kanyar kép kert király kulcs lakás lány lap madzag nap orvos pad papír park pont
    rab ruha sajt szám szappan szék tanár tánc telefon vonat város virág zsák zseb állat diák
    ember film gép gyerek hegedű kés szem szőnyeg test vers kefe csont domb folyosó gond
    kór kocka kör bőr fürt gyümölcs kürt öröm sör tök ördög füst rönk gőz főnök elnök mérnök
    alma anya apa béka ceruza cica gomba gyertya iskola kacsa kamra kapa konyha kutya lámpa labda
    macska munka óra puska répa róka sapka szoba táska tábla torta tréfa utca uborka villa zászló
    fa hiba csiga málna párna padka szikla tégla bögre csésze csirke este fecske kecske körte
    lecke lepke medve mese zene teve ige gerle cinke vese ajtó autó hajó folyó rádió dió
    kapu kocsi ágyú háború bolygó mogyoró erdő cipő fenyő felhő kendő mező szőlő tető idő betű
    fésű gyűrű seprű kesztyű kávé tévé bicikli néni sütemény legény edény kémény élet szelet
    kereszt üveg leves meggy bárány sárkány hattyú kalács kovács tavasz válasz
    dal fiók határ család ország rész hír cím kincs csepp
""".split()

LOWERING = """
    ház fal fog hal hát láb nyak olaj gyár ág ágy ár vár váll vas toll haj talp has hold kád
    tál száj vaj tárgy könyv föld fül hölgy völgy tölgy szög hegy hely tej fej méz
""".split()
"""The vowel before the plural and the accusative is a or e, even after l, r or z."""

SHORTENING = """
    madár:madar kéz:kez víz:viz tűz:tüz nyár:nyar út:ut kút:kut levél:level kenyér:kenyer
    egér:eger tehén:tehen pohár:pohar kanál:kanal bogár:bogar kosár:kosar jég:jeg név:nev
    nyúl:nyul híd:hid szamár:szamar kerék:kerek darázs:darazs
""".split()
"""Lowering stems whose vowel is short before the plural and the accusative."""

ALTERNATING = """
    bokor:bokr álom:álm dolog:dolg majom:majm cukor:cukr torony:torny tükör:tükr ökör:ökr
    köröm:körm terem:term eper:epr szobor:szobr gödör:gödr
""".split()
"""Stems that lose their last vowel before the plural, the accusative and the superessive."""

V_STEMS = "ló:lov kő:köv cső:csöv tó:tav fű:füv".split()

_BACK_VOWELS = "aáoóuú"
_ROUNDED_VOWELS = "öőüű"
_VOWELS = _BACK_VOWELS + _ROUNDED_VOWELS + "eéií"
_BACK_WITHOUT_BACK_VOWELS = {"híd"}

# Each suffix after back, front and rounded front vowels.
_SUFFIXES = {
    "DAT": ("nak", "nek", "nek"),
    "INST": ("val", "vel", "vel"),
    "TRANS": ("vá", "vé", "vé"),
    "PRP": ("ért", "ért", "ért"),
    "TERM": ("ig", "ig", "ig"),
    "FRML": ("ként", "ként", "ként"),
    "IN+ESS": ("ban", "ben", "ben"),
    "IN+ALL": ("ba", "be", "be"),
    "IN+ABL": ("ból", "ből", "ből"),
    "ON+ALL": ("ra", "re", "re"),
    "ON+ABL": ("ról", "ről", "ről"),
    "AT+ESS": ("nál", "nél", "nél"),
    "AT+ALL": ("hoz", "hez", "höz"),
    "AT+ABL": ("tól", "től", "től"),
}
CASES = ("NOM", "ACC", "ON+ESS", *_SUFFIXES)


@dataclass(frozen=True)
class _Stem:
    free: str
    """The stem without a suffix."""
    bound: str
    """The allomorph before the plural and the accusative."""
    superessive: str
    back: bool
    lowering: bool

    @property
    def harmony(self) -> int:
        """0 for back, 1 for front, 2 for rounded front."""
        if self.back:
            return 0
        return 2 if re.findall(f"[{_VOWELS}]", self.free)[-1] in _ROUNDED_VOWELS else 1

    def attach_consonant(self, consonant: str) -> tuple[str, str]:
        """Return the stem and the plural -k or accusative -t, with a linking vowel if needed."""
        if self.bound[-1] in _VOWELS:
            return _lengthen_final_vowel(self.bound), consonant
        return self.bound, ("aee" if self.lowering else "oeö")[self.harmony] + consonant


def _lengthen_final_vowel(word: str) -> str:
    return word[:-1] + {"a": "á", "e": "é"}.get(word[-1], word[-1])


def _generate_stems() -> Iterator[_Stem]:
    for words in (REGULAR, LOWERING, SHORTENING, ALTERNATING, V_STEMS):
        for word in words:
            free, bound = word.split(":") if ":" in word else (word, word)
            # In these words e, é, i and í are transparent: a preceding back vowel sets the harmony.
            back = free in _BACK_WITHOUT_BACK_VOWELS or any(v in free for v in _BACK_VOWELS)
            superessive = free if words is SHORTENING else bound
            yield _Stem(free, bound, superessive, back, words not in (REGULAR, ALTERNATING))


def _decline_stem(stem: _Stem, case: str) -> tuple[str, str]:
    """Return the stem allomorph and the suffix for `case`."""
    if case == "NOM":
        return stem.free, ""
    if case == "ACC":
        if not stem.lowering and re.search(f"[{_VOWELS}]([jlnrsz]|ly|ny|sz|zs)$", stem.bound):
            return stem.bound, "t"
        return stem.attach_consonant("t")
    if case == "ON+ESS":
        if stem.superessive[-1] in _VOWELS:
            return _lengthen_final_vowel(stem.superessive), "n"
        return stem.superessive, "oeö"[stem.harmony] + "n"
    suffix = _SUFFIXES[case][stem.harmony]
    if suffix[0] == "v" and stem.free[-1] not in _VOWELS:
        return _assimilate_suffix(stem.free, suffix[1:])
    return stem.free if case == "FRML" else _lengthen_final_vowel(stem.free), suffix


def _assimilate_suffix(word: str, suffix_tail: str) -> tuple[str, str]:
    """Assimilate the v of -val or -vá to a final consonant: ház-zal, kulc-csal, but toll-al."""
    final_consonant = (
        word[-2:] if word.endswith(("cs", "gy", "ly", "ny", "sz", "ty", "zs")) else word[-1]
    )
    prefix = word.removesuffix(final_consonant)
    if prefix.endswith(final_consonant[0]):
        return word, suffix_tail
    return prefix + final_consonant[0], final_consonant + suffix_tail


def generate_entries() -> Iterator[Entry]:
    for singular in _generate_stems():
        base, marker = singular.attach_consonant("k")
        word = base + marker
        plural = replace(singular, free=word, bound=word, superessive=word, lowering=True)
        for number, stem in (("SG", singular), ("PL", plural)):
            for case in CASES:
                allomorph, suffix = _decline_stem(stem, case)
                form = allomorph + suffix
                affixes = {"PL": (len(base), len(word))} if number == "PL" else {}
                if suffix:
                    affixes[case] = (len(allomorph), len(form))
                yield Entry(singular.free, form, f"N;{case};{number}", affixes)
