# @package _global_
# A null setting follows the decoder and the number of training rows.
model:
  embedding_size: 50
  tag_embedding_size: 20
  hidden_size: null
  attention_scale: 0.1
  dropout: null  # on what the decoder reads from the encoder
optimizer:
  lr: null  # the highest rate of the schedule
  weight_decay: 0.12
  clip: 1.0  # the largest norm of a gradient; 0 for no limit
  average: 0.99  # the decay of the moving average of the weights; 0 for none
batch_size: null
