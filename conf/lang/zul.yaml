# @package _global_
lang: zul  # Zulu
