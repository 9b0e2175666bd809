"""A rule-based oracle for Hungarian noun labels. Its suffix table is model-labelled."""

import re

SUFFIXES = {
    "ACC": "t",
    "DAT": "n[ae]k",
    "INST": "[ae]l",  # the v of -val can assimilate to any consonant
    "TRANS": "[áé]",
    "PRP": "ért",
    "TERM": "ig",
    "FRML": "ként",
    "IN+ESS": "b[ae]n",
    "IN+ALL": "b[ae]",
    "IN+ABL": "b[óő]l",
    "ON+ESS": "n",
    "ON+ALL": "r[ae]",
    "ON+ABL": "r[óő]l",
    "AT+ESS": "n[áé]l",
    "AT+ALL": "h[oeö]z",
    "AT+ABL": "t[óő]l",
}


def _match_longest_suffix(ending: str) -> set[str]:
    matches = {case: re.search(f"{suffix}$", ending) for case, suffix in SUFFIXES.items()}
    lengths = {case: len(match[0]) for case, match in matches.items() if match}
    if lengths:
        return {max(lengths, key=lengths.__getitem__)}
    return {"NOM"} if ending.endswith("k") else set()


def infer_cases(lemma: str, form: str) -> set[str]:
    """Return the cases of the longest suffix after the lemma; empty if the table has no match."""
    if form == lemma:
        return {"NOM"}
    if form[:1] != lemma[:1]:
        return set()
    cases = _match_longest_suffix(form[len(lemma) :])
    # No letter is written three times: szebb and -ben give szebben, as do szebb and -en.
    if lemma[-1:] == lemma[-2:-1]:
        cases |= _match_longest_suffix(form[len(lemma) - 1 :])
    return cases


def has_wrong_case(lemma: str, form: str, tags: str) -> bool:
    """Return whether a noun's suffix contradicts its case tag. Other rows count as correct."""
    cases, label = infer_cases(lemma, form), tags.split(";")
    return "N" in label and bool(cases) and cases.isdisjoint(label)
