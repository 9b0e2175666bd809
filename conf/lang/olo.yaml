# @package _global_
lang: olo  # Livvi
