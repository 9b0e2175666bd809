# @package _global_
lang: kat  # Georgian
