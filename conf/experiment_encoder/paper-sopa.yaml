# @package encoder
semiring: max-times
end_loop: true
init_std: 1.0
# Attend to each pattern's running maximum.
readout: null
