"""Map the names in a header line to the roles of columns."""

import re

_NAMES_BY_ROLE = {
    "lemma": "lemma lemmas lemmata lexeme headword citationform baseform dictionaryform "
    "lema lemas lemme lemmes lemmi lemat lexem lexema lexème grundform лемма лема лексема",
    "form": "form forms word words wordform inflected inflectedform surface surfaceform token "
    "orthform forma formas forme formes wortform vorm форма словоформа",
    "tags": "tags tag features feats msd analysis unimorph unimorphtags morphology cell "
    "etiquetas rasgos étiquettes traits merkmale tagi теги граммемы",
    "phonemes": "phonform",
    "pos": "pos upos postag partofspeech wordclass wortart",
    "feature": "case number person tense mood aspect gender voice animacy definiteness polarity "
    "possession possessor degree comparison evidentiality finiteness politeness verbform",
    "metadata": "id no nr index gloss meaning translation english definition note notes comment "
    "comments remarks source page frequency freq count class declension conjugation stem root "
    "ipa pronunciation transcription example",
}
_ROLE_BY_NAME = {name: role for role, names in _NAMES_BY_ROLE.items() for name in names.split()}


def resolve_column_role(cell: str) -> str | None:
    """Return the key of `_NAMES_BY_ROLE` for a header cell, or None if the name is unknown."""
    return _ROLE_BY_NAME.get(re.sub(r"\([^()]*\)|[\W_]", "", cell.casefold()))


def resolve_column_name(cell: str) -> str | None:
    """Return `lemma`, `form` or `tags` if the header cell names that column."""
    role = resolve_column_role(cell)
    return "form" if role == "phonemes" else role if role in ("lemma", "form", "tags") else None
