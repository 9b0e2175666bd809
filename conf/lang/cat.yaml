# @package _global_
lang: cat  # Catalan
