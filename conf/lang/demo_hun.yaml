# @package _global_
lang: demo_hun  # Hungarian nouns from a built-in grammar
data:  # small, so that the demo is quick
  train: 2500
  dev: 500
  test: 500
