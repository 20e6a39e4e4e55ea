"""How the larger answers are laid out, as blocks for `output` to print."""
