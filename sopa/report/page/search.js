// Query matching, shared by report.html and the pattern catalogue.
//
// A record has any of these lists of strings:
//   words     whole words, matched by substring; `^meg` or `meg-` and `ban$` or `-ban` anchor
//   subwords  parts of words with their own ^ and $, matched by substring
//   tagSets   tag strings such as `N;PL`, matched by whole tags in any order, or by substring
//   keys      matched only in full
// A record matches if it matches every whitespace-separated term of the query.

const normalizeText = (text) => text.normalize("NFC").toLowerCase();
const splitTags = (text) => text.split(/[;|(),]/).filter(Boolean);
// Hebrew and Arabic vowel points, which are usually not typed.
const VOWEL_POINTS = /[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670]/g;

function listSpellings(texts = []) {
  const normalized = texts.map(normalizeText);
  return [...new Set([...normalized, ...normalized.map((text) => text.replace(VOWEL_POINTS, ""))])];
}

function createTextMatcher(term) {
  const [, leadingHyphen, affix, trailingHyphen] = term.match(/^([-‐–־]?)(.+?)([-‐–־]?)$/su);
  let anchoredAffix = affix;
  if (leadingHyphen && !trailingHyphen) anchoredAffix = `${affix}$`;
  if (trailingHyphen && !leadingHyphen) anchoredAffix = `^${affix}`;
  // The literal term is also tried, because words may contain hyphens.
  return (entry) =>
    entry.words.some((word) => word.includes(anchoredAffix) || word.includes(term)) ||
    entry.subwords.some((subword) => subword.includes(affix)) ||
    entry.tagTexts.some((text) => text.includes(term)) ||
    entry.keys.includes(term);
}

// Return a function from a query to the indices of the matching records.
function createSearch(records) {
  const knownTags = new Set(records.flatMap((record) => (record.tagSets ?? []).flatMap(splitTags)));
  const normalizedTags = new Set([...knownTags].map(normalizeText));
  const entries = records.map(({ words, subwords, tagSets = [], keys }) => ({
    words: listSpellings(words).map((word) => `^${word}$`),
    subwords: listSpellings(subwords),
    tagTexts: tagSets.map(normalizeText),
    tagSets: tagSets.map((text) => splitTags(normalizeText(text))),
    keys: listSpellings(keys),
  }));

  // A single tag is case-sensitive, so that `N` finds nouns and `n` finds the letter.
  function isTagTerm(term) {
    // A lemma run's outputs are affixes, which must also match subwords.
    if (/^-|-$/.test(term)) return false;
    const tags = splitTags(normalizeText(term));
    return knownTags.has(term) || (/[;|(]/.test(term) && tags.length > 0 && tags.every((tag) => normalizedTags.has(tag)));
  }

  return (query) => {
    const terms = query.split(/\s+/).filter(Boolean);
    const tags = terms.filter(isTagTerm).map(normalizeText).flatMap(splitTags);
    const matchers = terms.filter((term) => !isTagTerm(term)).map(normalizeText).map(createTextMatcher);
    if (tags.length)
      matchers.push((entry) => entry.tagSets.some((tagSet) => tags.every((tag) => tagSet.includes(tag))));
    return [...entries.keys()].filter((index) => matchers.every((matches) => matches(entries[index])));
  };
}
