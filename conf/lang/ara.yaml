# @package _global_
lang: ara  # Arabic
