# @package _global_
lang: eng  # English
