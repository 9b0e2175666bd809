defaults:
  - _self_
  - tracking: wandb

out: multirun/main  # the sweep directory; results are written to its analysis/
wandb: null  # ENTITY/PROJECT: download the runs from W&B instead of reading `out`
min_accuracy: 0.4  # the share of valid dev answers that every task needs for a language to be compared
exact_match: false  # apply min_accuracy to exact matches, as experiment=paper runs always do
top: 10  # T: the number of subwords compared per word
subwords: 10  # the number of subwords listed per language and task
tasks: [lemma, copy, analysis]  # the tasks to compare; inflection, parse and segmentation are always reported
lang: []  # only these languages
model: []  # only these models, as accuracy.csv names them, or by a run directory's ENCODER-VARIANT
