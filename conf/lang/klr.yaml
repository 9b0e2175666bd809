# @package _global_
lang: klr  # Khaling
