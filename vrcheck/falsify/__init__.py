"""The search for counterexamples, and their replay."""
