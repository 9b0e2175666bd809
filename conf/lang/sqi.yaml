# @package _global_
lang: sqi  # Albanian
