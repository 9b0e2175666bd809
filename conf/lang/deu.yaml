# @package _global_
lang: deu  # German
