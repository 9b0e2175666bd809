# @package _global_
lang: dan  # Danish
