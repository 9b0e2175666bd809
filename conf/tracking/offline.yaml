# W&B runs are written to the run directory, and nothing is sent, even when you are logged in.
defaults:
  - wandb

mode: offline
