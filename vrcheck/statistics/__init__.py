"""Finite-sample tests of claims about whole runs."""
