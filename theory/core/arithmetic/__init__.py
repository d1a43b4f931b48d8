"""Numbers: doubles and many digits behind one interface, with or without error bounds."""
