# @package _global_
# The authors' recipe; its settings for the patterns are in experiment_encoder/paper-sopa.yaml.
defaults: [plateau, _self_]
recipe: paper
data:
  release: paper
  split: random
  holdout: proportional
  multiword: false
model:
  attention_scale: 1.0
  dropout: 0.0
optimizer:
  lr: 0.001
  weight_decay: 0.0
  clip: 0.0
  average: 0.0
callbacks:
  decay:
    patience: 4
