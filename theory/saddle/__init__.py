"""Solving equations in one control parameter. Nothing here knows a perceptron."""
