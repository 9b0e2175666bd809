# @package _global_
lang: fin  # Finnish
