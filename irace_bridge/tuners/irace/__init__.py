"""Official irace, from one scenario: by the stock program, a plain runner, or rpy2."""
