# @package _global_
# ablakban -> ablak N;IN+ESS;SG
defaults:
  - /decoder: edit
  - _self_

task: parse
