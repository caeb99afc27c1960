"""Claims of the talk on variance-dependent regret."""
