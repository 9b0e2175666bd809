# @package _global_
lang: ell  # Greek
