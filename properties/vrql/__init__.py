"""Claims of the talk on variance-reduced Q-learning."""
