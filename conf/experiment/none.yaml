# @package _global_
# The default recipe. Hydra 1.4 cannot interpolate a null choice in the defaults list.
