# @package _global_
lang: que  # Quechua
