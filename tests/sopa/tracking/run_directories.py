"""Write synthetic run directories, to test tracking without training."""

import json
import shutil

import polars as pl

from sopa import runs
from sopa.files import write_text
from sopa.tracking.record import TrackingRecord, write_record

FORMS = ["ablakban", "kőből", "<b>=1+1", "null"]


DATA_PATH = "/home/someone/private/words.tsv"


def build_config(lang="hun", task="lemma", seed=0, path=None):
    data = {"path": path, "split": "form"}
    settings = {"encoder": {"name": "sopa"}, "data": data, "out": "/home/someone/private/out"}
    return {"lang": lang, "task": task, "seed": seed} | settings


def write_history(directory, epochs):
    rows = [f"{e},{1 / e},{2 / e},{e / 1000},0.001,1.5\n" for e in range(1, epochs + 1)]
    header = "epoch,train_loss,dev_loss,dev_accuracy,lr,seconds\n"
    write_text(directory / runs.HISTORY, header + "".join(rows))


def write_run(out, run_id="r1", lang="hun", task="lemma", seed=0, epochs=3, patterns=8):
    """Write a finished run. Pattern p has rank `patterns - p`; each pair shares a subword."""
    directory = runs.get_run_directory(out, lang, task, "sopa", "abc123", seed)
    write_history(directory, epochs)
    rows = [f"{i}\t{form}\t{form}\t{form}\t1\n" for i, form in enumerate(FORMS)]
    header = "sample\tform\ttarget\tprediction\tcorrect\n"
    (directory / runs.PREDICTIONS).write_text(header + "".join(rows), encoding="utf-8")
    samples = pl.DataFrame({"sample": range(len(FORMS))})
    samples.join(pl.DataFrame({"pattern": range(patterns)}), how="cross").with_columns(
        rank=patterns - pl.col("pattern"),
        subword=pl.format("{}s{}", "sample", pl.col("pattern") // 2),
    ).write_parquet(directory / runs.MATCHES)
    shutil.copy(directory / runs.MATCHES, directory / runs.UNTRAINED_MATCHES)
    (directory / runs.CONFIG).write_text(
        json.dumps(build_config(lang, task, seed, DATA_PATH) | {"run_id": run_id})
    )
    write_record(directory, TrackingRecord("auto"))
    (directory / runs.MODEL).write_text("the weights")
    metrics = {"format_version": 1, "lang": lang, "task": task, "encoder": "sopa", "seed": seed}
    metrics |= {"dev_accuracy": 0.9, "test_accuracy": 0.75, "variant": "abc123", "sample": False}
    metrics |= {"epochs": epochs, "test_rows": len(FORMS)}
    (directory / runs.METRICS).write_text(
        json.dumps(metrics | {"run_id": run_id, "sweep": "monday"})
    )
    return directory
