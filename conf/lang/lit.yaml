# @package _global_
lang: lit  # Lithuanian
