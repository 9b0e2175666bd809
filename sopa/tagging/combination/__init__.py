"""Meta-taggers, which choose between the outputs of several taggers."""
