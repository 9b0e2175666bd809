# Not in train.yaml itself, whose overrides would win over those of an experiment.
defaults:
  - override hydra/launcher: local
  - _self_
