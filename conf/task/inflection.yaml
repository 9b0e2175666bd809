# @package _global_
# ablak N;IN+ESS;SG -> ablakban
defaults:
  - /decoder: edit
  - _self_

task: inflection
model:
  embedding_size: 32
