# @package _global_
lang: lav  # Latvian
