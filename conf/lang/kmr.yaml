# @package _global_
lang: kmr  # Kurdish
