# @package _global_
lang: ast  # Asturian
