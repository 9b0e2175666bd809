# @package _global_
lang: bul  # Bulgarian
