# @package _global_
# ablakban -> N;IN+ESS;SG
defaults:
  - /decoder: attention
  - _self_

task: analysis
