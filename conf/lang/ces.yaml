# @package _global_
lang: ces  # Czech
