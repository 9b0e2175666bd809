# Like wandb, but also sends the runs of a data.path file, with their test words.
defaults:
  - wandb

mode: online
