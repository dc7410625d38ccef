"""The results view: a program over all its samples, with their expectations, sweeps and tuning."""
