# @package _global_
lang: tur  # Turkish
