from types import SimpleNamespace

from sopa_morph.sweep.local import move_short_jobs_last


def test_only_the_last_rounds_are_reordered():
    tasks = ["lemma", "copy", "analysis"] * 3
    jobs = [SimpleNamespace(number=n, config={"task": task}) for n, task in enumerate(tasks)]
    assert [job.number for job in move_short_jobs_last(jobs, 2)] == [0, 1, 2, 3, 4, 6, 7, 5, 8]
    assert [job.number for job in move_short_jobs_last(jobs[2:5], 4)] == [3, 4, 2]


def test_tasks_that_write_words_are_not_short():
    tasks = ["analysis", "parse", "segmentation", "inflection"]
    jobs = [SimpleNamespace(config={"task": task}) for task in tasks]
    assert [job.config["task"] for job in move_short_jobs_last(jobs, 2)] == [*tasks[1:], tasks[0]]
