"""What we add to SymPy: symbols, special functions, the Gaussian average and series."""
