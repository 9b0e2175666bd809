# @package _global_
# dokumenty -> dokument @@y
defaults:
  - /decoder: edit
  - _self_

task: segmentation
data:
  kind: segmentations
augmentation:
  rate: 0.01  # Every letter is copied, and the boundaries depend on all of them.
model:
  dropout: 0.05
optimizer:
  weight_decay: 0.06
