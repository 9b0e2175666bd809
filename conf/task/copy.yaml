# @package _global_
# ablakban -> ablakban: the control, which needs no morphology
defaults:
  - /decoder: attention
  - _self_

task: copy
