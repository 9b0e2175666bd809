# @package _global_
lang: sme  # Northern Sami
