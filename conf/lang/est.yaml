# @package _global_
lang: est  # Estonian
