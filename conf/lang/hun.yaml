# @package _global_
lang: hun  # Hungarian
