# @package encoder
# As accurate as the default for inflection, in two thirds of the time.
patterns: {"2": 16, "3": 32, "4": 32, "5": 0}
readout:
  size: 48
  look_ahead: [1, 2]
