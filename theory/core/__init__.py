"""Results, derivations and the numerics behind them. Knows no physics, and is not public."""
