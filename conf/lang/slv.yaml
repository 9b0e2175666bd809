# @package _global_
lang: slv  # Slovenian
