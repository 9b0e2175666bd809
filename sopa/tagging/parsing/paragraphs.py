"""Stream untokenised text as CoNLL-U sentences."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from sopa.tagging.parsing.sentences import Sentence
from sopa.tagging.parsing.tokenizer import NO_SPACE, Token, Tokenizer

_BUFFER_CHARACTERS = 20_000
"""A longer paragraph is tokenised in parts, which bounds memory use."""
_MAX_SENTENCE_CHARACTERS = 10_000


def tokenize_lines(
    lines: Iterable[str | None], tokenizer: Tokenizer, is_sentence_per_line: bool = False
) -> Iterator[Sentence | None]:
    """Yield the sentences of `lines`, whose paragraphs end at blank lines. None is passed on."""
    builder = _SentenceBuilder(tokenizer, is_sentence_per_line)
    is_line_start = True
    for line in lines:
        if line is None:
            yield from builder.flush_sentences(is_final=False)
            yield None
            continue
        if is_line_start and line.isspace():
            yield from builder.flush_sentences(is_final=True)
            builder.is_paragraph_start = True
        else:
            for start in range(0, len(line), _BUFFER_CHARACTERS):
                builder.buffer += line[start : start + _BUFFER_CHARACTERS]
                if len(builder.buffer) > _BUFFER_CHARACTERS:
                    yield from builder.flush_sentences(is_final=False)
        if is_line_start := line.endswith("\n"):
            if is_sentence_per_line:
                yield from builder.flush_sentences(is_final=True)
            builder.line_number += 1
    yield from builder.flush_sentences(is_final=True)


class _SentenceBuilder:
    """Buffers the text that is not yet part of a complete sentence."""

    def __init__(self, tokenizer: Tokenizer, is_sentence_per_line: bool) -> None:
        self._tokenizer, self._is_sentence_per_line = tokenizer, is_sentence_per_line
        self._sentence_count = 0
        self.buffer, self.is_paragraph_start, self.line_number = "", True, 1

    def flush_sentences(self, is_final: bool) -> Iterator[Sentence]:
        """Yield the buffered sentences; unless `is_final`, the last one stays in the buffer."""
        parts = self.buffer.split()
        # The buffer may end inside a word, which decides the boundary before it.
        tail = ""
        if not is_final and parts and not self.buffer[-1].isspace():
            tail = parts.pop() if len(parts[-1]) < _MAX_SENTENCE_CHARACTERS else ""
        text = unicodedata.normalize("NFC", " ".join(parts))
        if self._is_sentence_per_line:
            sentences = list(filter(None, [self._tokenizer.split_tokens(text)]))
        else:
            sentences = self._tokenizer.split_sentences(text)
        self.buffer = tail
        if not is_final and sentences:
            remainder = text[sentences[-1][0].start :]
            if len(remainder) < _MAX_SENTENCE_CHARACTERS:
                sentences.pop()
                self.buffer = f"{remainder} {tail}"
        for tokens in sentences:
            yield self._build_sentence(text, tokens)

    def _build_sentence(self, text: str, tokens: Sequence[Token]) -> Sentence:
        self._sentence_count += 1
        sentence = Sentence(["# newpar"] if self.is_paragraph_start else [])
        self.is_paragraph_start = False
        pieces = []
        for start, end, words in tokens:
            has_space_after = text[end : end + 1] in ("", " ")
            misc = "_" if has_space_after else NO_SPACE
            pieces.append(text[start : end + has_space_after])
            if len(words) > 1:
                sentence.add_multiword_token(text[start:end], len(words), misc)
                misc = "_"
            for word in words:
                sentence.add_word(word, self.line_number, misc=misc)
        sentence.comments += (
            f"# sent_id = {self._sentence_count}",
            f"# text = {''.join(pieces).rstrip()}",
        )
        return sentence
