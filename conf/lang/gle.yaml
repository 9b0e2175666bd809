# @package _global_
lang: gle  # Irish
