# @package _global_
lang: hye  # Armenian
