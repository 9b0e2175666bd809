name: bilstm
hidden_size: 64
