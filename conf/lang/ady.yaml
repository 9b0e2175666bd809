# @package _global_
lang: ady  # Adyghe
