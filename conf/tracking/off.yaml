# W&B is not started at all.
defaults:
  - wandb

mode: disabled
