name: sopa
# States in a pattern: how many patterns have them.
patterns: {"3": 40, "4": 40, "5": 40}
semiring: max-plus
penalties: true
end_loop: false
init_std: 0.05
readout:
  size: 64
  look_ahead: [1, 3]
