# @package _global_
lang: fra  # French
