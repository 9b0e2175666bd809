"""Build explanation records for words."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from sopa.data.characters import format_symbols
from sopa.data.text import MAX_WORD_LENGTH
from sopa.errors import SopaError
from sopa.explain.ablation import PARTIAL_SEARCH, Ablations, ablate_features, ablate_spans
from sopa.explain.actions import compute_explained_mask, describe_steps
from sopa.explain.record import Explanation, Match, Output, Subword
from sopa.inference.input_encoding import get_normalizer, normalize_target
from sopa.inference.prediction import build_predictions, encode_batches
from sopa.inference.word_normalizer import NormalizedWord
from sopa.nn.batching import BATCH_POSITIONS
from sopa.nn.network import Network, Source
from sopa.nn.search import decode_greedy
from sopa.nn.vocabulary import RESERVED
from sopa.scan import Scan
from sopa.scan.paths import trace_paths
from sopa.tasks.base import TAG_PREFIX

MIN_EFFECT = 0.05
"""The smallest log-odds drop, about 5% of the odds, that counts as evidence."""
MAX_MATCHES = 2
"""The maximum number of patterns reported per subword."""
CANNOT_INSERT = "cannot-insert:"
"""The flag of a given output that needs an insertion which the edit decoder never learned."""
_MAX_OUTPUT_LENGTH = 4 * MAX_WORD_LENGTH


def require_patterns(network: Network) -> None:
    if not network.has_patterns:
        raise SopaError("The model has no patterns. Explanations require encoder=sopa.")


def _separate_tags(network: Network, output: str) -> str:
    """Accept a space in place of the tab between the lemma and the tags of a parse."""
    if not network.task.target.tag_tokenizer or "\t" in output:
        return output
    lemma, _, tags = output.rpartition(" ")
    if not lemma:
        raise SopaError(
            f"Invalid output {output!r}: a parse needs a lemma, a space or a tab, and the tags."
        )
    return f"{lemma.rstrip()}\t{tags}"


def check_output(network: Network, output: str) -> None:
    """Raise `SopaError` if the network cannot produce `output`, once normalized, for any word."""
    if len(output) > _MAX_OUTPUT_LENGTH:
        raise SopaError(
            f"output must have at most {_MAX_OUTPUT_LENGTH:,} characters, got {len(output):,}"
        )
    text = normalize_target(network, NormalizedWord("", "", ()), _separate_tags(network, output))
    copies_letters = network.task.outputs_word and not network.decoder_class.emits_symbols
    for symbol in network.task.target.split(text):
        if symbol not in network.target.ids and (symbol[:1] == TAG_PREFIX or not copies_letters):
            name = symbol.removeprefix(TAG_PREFIX) or symbol
            raise SopaError(f"Invalid output {output!r}: {name!r} is not in the target vocabulary.")


def _find_missing_insertions(network: Network, word: NormalizedWord, target: str) -> list[str]:
    """Return the actions that lead from `word` to `target` and that the vocabulary lacks."""
    symbols = network.task.split_source(word.source), network.task.target.split(target)
    actions = dict.fromkeys(network.decoder_class.build_actions(*symbols))
    return [action for action in actions if action not in network.target.ids]


def _round_values(values: Tensor) -> list:
    return values.double().round(decimals=4).tolist()


def _build_matches(
    scan: Scan, ablations: Ablations, word_indices: Tensor, slots: Tensor
) -> list[tuple[Match, ...]]:
    """Return the matches with the highest support for each selected span."""
    support = ablations.support[word_indices, slots]
    shares, patterns = support.topk(min(MAX_MATCHES, support.shape[1]), 1)
    shares = shares / support.sum(1, keepdim=True).clamp(min=1e-30)
    end_positions = ablations.spans[word_indices, slots] // scan.ending.shape[1]
    paths = trace_paths(
        scan, *(i.cpu().numpy() for i in (word_indices[:, None], patterns, end_positions[:, None]))
    )
    is_positive = (shares > 0).cpu()
    flat_matches = list(
        map(
            Match,
            patterns.cpu()[is_positive].tolist(),
            _round_values(torch.from_numpy(paths.score)[is_positive]),
            _round_values(shares.cpu()[is_positive]),
            map(bytes.decode, paths.moves[is_positive.numpy()].tolist()),
        )
    )
    ends = is_positive.sum(1).cumsum(0).tolist()
    return [tuple(flat_matches[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def _attribute_features(
    network: Network, source: Source, scan: Scan, ids: Tensor
) -> tuple[list[str | None], list[float]]:
    """Return the input feature with the largest effect on each explained step, and that effect."""
    mask = compute_explained_mask(network, ids)
    if source.features is None:
        return [None] * (step_count := int(mask.sum())), [0.0] * step_count
    effects, slots = ablate_features(network, scan, source.lengths, ids, source.features).max(1)
    has_feature = effects >= MIN_EFFECT
    names = [None] * RESERVED + network.features.symbols
    feature_ids = (source.features.gather(1, slots) * has_feature)[mask].tolist()
    return [names[index] for index in feature_ids], _round_values((effects * has_feature)[mask])


def _build_outputs_and_subwords(
    network: Network,
    words: list[NormalizedWord],
    inputs: Source,
    scan: Scan,
    ids: Tensor,
    ablations: Ablations,
) -> tuple[list[list[Output]], list[list[Subword]]]:
    """Return each word's outputs, and its subwords by descending importance."""
    importance, symbol_drops = ablations.compute_log_odds_drops()
    symbol_mask = compute_explained_mask(network, ids)
    effect, source = symbol_drops.max(1)  # [B, U]
    has_source = symbol_mask & (effect >= MIN_EFFECT)
    is_source = torch.zeros_like(ablations.spans).scatter_add_(1, source, has_source.long()) > 0
    is_reported = is_source | (importance >= MIN_EFFECT)
    order = importance.masked_fill(~is_reported, -torch.inf).argsort(
        dim=1, descending=True, stable=True
    )
    word_indices, ranks = is_reported.gather(1, order).nonzero().unbind(1)
    slots, width = order[word_indices, ranks], scan.ending.shape[1]

    subwords: list[list[Subword]] = [[] for _ in words]
    delimited_words = [f"^{word.word}$" for word in words]
    word_symbols = [("^", *network.task.source.tokenizer.split(w.letters), "$") for w in words]
    symbol_spans = list(map(get_normalizer(network).locate_symbols, words))
    for index, span, drop, probability, matches in zip(
        word_indices.tolist(),
        ablations.spans[word_indices, slots].tolist(),
        _round_values(importance[word_indices, slots]),
        _round_values(
            functional.logsigmoid(ablations.ablated_log_odds[word_indices, slots]).sum(1).exp()
        ),
        _build_matches(scan, ablations, word_indices, slots),
        strict=True,
    ):
        last, first = divmod(span, width)
        start, end = symbol_spans[index][first][0], symbol_spans[index][last][1]
        text, symbols = delimited_words[index][start:end], word_symbols[index][first : last + 1]
        subwords[index].append(Subword(text, start, end, drop, probability, matches, symbols))

    outputs: list[list[Output]] = [[] for _ in words]
    for index, (
        action,
        symbol,
        position,
    ), probability, subword_index, drop, feature, feature_drop in zip(
        symbol_mask.nonzero()[:, 0].tolist(),
        describe_steps(network, words, ids),
        _round_values(ablations.log_odds[symbol_mask].sigmoid()),
        torch.where(has_source, order.argsort(1).gather(1, source), -1)[symbol_mask].tolist(),
        _round_values((effect * has_source)[symbol_mask]),
        *_attribute_features(network, inputs, scan, ids),
        strict=True,
    ):
        source_index = None if subword_index < 0 else subword_index
        outputs[index].append(
            Output(symbol, probability, source_index, drop, action, position, feature, feature_drop)
        )
    return outputs, subwords


@torch.inference_mode(False)
@torch.no_grad()
def explain_words[Record: Explanation](
    network: Network,
    words: Sequence[str],
    record_type: type[Record],
    outputs: Sequence[str] | None = None,
    exhaustive: bool = False,
) -> list[Record]:
    """Explain each word's greedy prediction, or its item of `outputs` if that is given."""
    require_patterns(network)
    for output in set(outputs or ()):
        check_output(network, output)
    normalizer = get_normalizer(network)
    texts = (
        [_separate_tags(network, output) for output in outputs] if outputs else [""] * len(words)
    )
    requests = list(zip(map(normalizer.normalize_input, words), texts, strict=True))
    results, targets = {}, {}
    for request in dict.fromkeys(requests):
        word, text = request
        target = text and normalize_target(network, word, text)
        if not word.letters:
            results[request] = record_type(word.word, "", None, word.flags, input_tags=word.tags)
        elif outputs and (missing := _find_missing_insertions(network, word, target)):
            flags = CANNOT_INSERT + format_symbols(tuple(missing)), *word.flags
            results[request] = record_type(word.word, text, 0.0, flags, input_tags=word.tags)
        else:
            targets[request] = target
    unique_requests = list(targets)
    normalized_words = [word for word, _ in unique_requests]
    # A given output can be far longer than its word, and then determines the memory of a batch.
    max_positions = BATCH_POSITIONS // max(1, max(map(len, texts), default=0) // 32)
    for indices, source in encode_batches(network, normalized_words, max_positions):
        batch_words = [normalized_words[index] for index in indices]
        symbols, lengths, features = source
        scan = network.match(symbols, lengths)
        if outputs is None:
            encoded = network.encode_scores(scan.ending, scan.best, lengths, features)
            ids = decode_greedy(network, encoded).ids
        else:
            batch_targets = [targets[unique_requests[index]] for index in indices]
            sources = [word.source for word in batch_words]
            ids = network.tokenize_targets(sources, batch_targets)[:, 1:]
        ablations = ablate_spans(network, scan, lengths, ids, exhaustive, features)
        scores = functional.logsigmoid(ablations.log_odds).sum(1)
        parts = _build_outputs_and_subwords(network, batch_words, source, scan, ids, ablations)
        for index, prediction, is_partial, output_records, subwords in zip(
            indices,
            build_predictions(network, normalizer, batch_words, ids, scores),
            ablations.is_partial.tolist(),
            *parts,
            strict=True,
        ):
            word, flags = normalized_words[index], (PARTIAL_SEARCH,) * is_partial + prediction.flags
            results[unique_requests[index]] = record_type(
                word.word,
                *prediction[1:3],
                flags,
                tuple(output_records),
                tuple(subwords),
                word.tags,
            )
    return [results[request] for request in requests]
