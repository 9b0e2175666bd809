"""Planning, running and showing the jobs of `train`. Only `training` imports torch."""
