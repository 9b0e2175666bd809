"""Trains and runs UDPipe 1 or spaCy in their own environment, with no project imports.

`train PEER CORPUS MODEL BUDGET` writes MODEL and prints its CPU seconds. `serve PEER MODEL` reads
a file name a line, and answers each with its CPU seconds and its CoNLL-U, as one line of JSON.
"""

import json
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path


def read_sentences(text: str) -> list[list[list[str]]]:
    blocks = ([line.split("\t") for line in block.split("\n")] for block in text.split("\n\n"))
    return list(filter(None, ([row for row in rows if row[0].isdecimal()] for rows in blocks)))


def train_udpipe(text: str, model: Path, iteration_count: int) -> None:
    from ufal import udpipe

    reader, error = udpipe.InputFormat.newConlluInputFormat(), udpipe.ProcessingError()
    reader.setText(text)
    sentences = udpipe.Sentences()
    while reader.nextSentence(sentence := udpipe.Sentence(), error):
        sentences.append(sentence)
    options = "none", f"iterations={iteration_count}", "none"
    data = udpipe.Trainer.train(
        "morphodita_parsito", sentences, udpipe.Sentences(), *options, error
    )
    if error.occurred():
        sys.exit(error.message)
    model.write_bytes(data if isinstance(data, bytes) else data.encode("utf-8", "surrogateescape"))


def load_udpipe(model: Path) -> Callable[[str], str]:
    from ufal.udpipe import Model, Pipeline

    loaded = Model.load(str(model))
    return lambda text: Pipeline(
        loaded, "conllu", Pipeline.DEFAULT, Pipeline.NONE, "conllu"
    ).process(text)


def train_spacy(text: str, model: Path, seconds: int) -> None:
    import spacy
    from spacy.cli.init_config import init_config
    from spacy.tokens import Doc
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    config = init_config(lang="xx", pipeline=["tagger", "trainable_lemmatizer"], silent=True)
    nlp, examples = spacy.util.load_model_from_config(config, auto_fill=True), []
    for rows in read_sentences(text):
        _, words, lemmas, _, tags, *_ = map(list, zip(*rows, strict=True))
        reference = Doc(nlp.vocab, words, tags=tags, lemmas=lemmas)
        examples.append(Example(Doc(nlp.vocab, words), reference))
    optimizer, start = nlp.initialize(lambda: examples), time.process_time()
    initial_rate, batch_count = 2 * optimizer.learn_rate, 0
    while time.process_time() - start < seconds:
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, 16):
            if (progress := (time.process_time() - start) / seconds) >= 1:
                break
            # A rate that falls to 0 makes better use of a fixed budget than the constant default.
            optimizer.learn_rate = initial_rate * (1 - progress)
            nlp.update(batch, drop=0.1, sgd=optimizer)
            batch_count += 1
    print(f"spaCy: {16 * batch_count / len(examples):.1f} epochs", file=sys.stderr)
    nlp.to_disk(model)


def load_spacy(model: Path) -> Callable[[str], str]:
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.load(model)

    def annotate_text(text: str) -> str:
        documents = (Doc(nlp.vocab, [row[1] for row in rows]) for rows in read_sentences(text))
        return "\n".join(
            "".join(
                f"{word.i + 1}\t{word.text}\t{word.lemma_}\t_\t{word.tag_}\t_\t_\t_\t_\t_\n"
                for word in document
            )
            for document in nlp.pipe(documents, batch_size=256)
        )

    return annotate_text


def main(action: str, peer: str, *arguments: str) -> None:
    if action == "train":
        corpus, model, budget = arguments
        train = {"udpipe": train_udpipe, "spacy": train_spacy}[peer]
        train(Path(corpus).read_text("utf-8"), Path(model), int(budget))
        print(time.process_time())
        return
    annotate_text = {"udpipe": load_udpipe, "spacy": load_spacy}[peer](Path(arguments[0]))
    for line in sys.stdin:
        start = time.process_time()
        output = annotate_text(Path(line.strip()).read_text("utf-8"))
        print(json.dumps([time.process_time() - start, output]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
