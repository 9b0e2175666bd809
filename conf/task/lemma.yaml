# @package _global_
# ablakban -> ablak
defaults:
  - /decoder: attention
  - _self_

task: lemma
