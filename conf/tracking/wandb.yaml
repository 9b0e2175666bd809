# One W&B run per job: online when you are logged in, otherwise offline in the run directory.
# A run on a data.path file stays offline, because W&B would receive its test words.
mode: auto
project: null # WANDB_PROJECT, or else sopa-morph
entity: null # WANDB_ENTITY, or else your default entity
timeout: 30 # seconds that a finished job waits for its upload
