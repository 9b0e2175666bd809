# @package encoder
# The patterns have to recognise roots as well as affixes.
patterns: {"3": 60, "4": 60, "5": 60}
readout:
  size: 96
  look_ahead: [1, 2, 3]
