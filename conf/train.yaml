defaults:
  - _self_
  - hydra_defaults
  - lang: null
  - model: default
  - task: lemma
  - encoder: sopa
  - optional task_encoder: ${task}-${encoder}
  - tracking: wandb
  - experiment: none
  - optional experiment_encoder: ${experiment}-${encoder}

lang: null  # any UniMorph code, demo_hun, demo_eng, or a name for data.path
seed: 0  # of the weights, dropout and shuffling; the split has data.seed
out: multirun/main
sweep: null  # the W&B group; by default named after `out`
recipe: default
ensemble: 1  # the number of models that are trained and stored as one run
search:
  trials: null  # the number of runs that Optuna tries for interval(...) overrides

data:
  path: null
  dev_path: null  # official dev and test files; without one, its rows are split from `path`
  test_path: null
  kind: paradigms  # or segmentations, which task=segmentation selects
  release: current  # or paper
  split: lemma  # or form, random: these test on lemmas that training has
  seed: 0
  # Rows; null means all of a data.path file, and 10000, 2000 and 2000 of a UniMorph language.
  train: null
  dev: null
  test: null
  holdout: fixed  # dev and test do not depend on `train`; or proportional
  multiword: true
  encoding: utf-8
  columns: null
  sheet: null  # of an .xlsx file
  symbols: auto  # or characters, jamo, spaced
  tag_format: auto  # or unimorph, ud, mixed

# Here and in model/default.yaml, a null setting follows the decoder and the number of training rows.
optimizer:
  schedule_epochs: null  # the learning rate falls to 0 over these; 0 for one that falls on plateaus
  beta2: 0.98  # the decay of AdamW's second moment
augmentation:
  rate: null  # the share of stem letters that are replaced, repeated or dropped
  repeats: null  # how often an epoch contains each training row

trainer:
  max_epochs: 200
  accelerator: auto  # or cpu, gpu, cuda, mps

callbacks:
  stopping:
    _target_: callbacks.stopping.PlateauStopping
    patience: null  # epochs; by default 5 with optimizer.schedule_epochs=0, otherwise off
  decay:
    _target_: callbacks.decay.PlateauDecay
    patience: null  # likewise 2
    factor: 0.5
