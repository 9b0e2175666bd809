name: transformer
hidden_size: 64
feedforward_size: 128
kernel_size: 5
layer_count: 1
head_count: 4
dropout: 0.0
