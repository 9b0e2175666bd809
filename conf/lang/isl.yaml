# @package _global_
lang: isl  # Icelandic
