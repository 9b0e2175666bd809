"""Weights & Biases integration. `wandb` is imported lazily, so that commands start fast."""
