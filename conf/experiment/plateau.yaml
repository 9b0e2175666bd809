# @package _global_
# One recipe for every size: no augmentation, and training until the dev scores stop improving.
model:
  hidden_size: 64
  dropout: 0.1
optimizer:
  lr: 0.008
  schedule_epochs: 0
  beta2: 0.999
  average: 0.995
augmentation:
  rate: 0.0
  repeats: 1
batch_size: 64
