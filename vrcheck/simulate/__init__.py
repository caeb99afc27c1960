"""Drivers that run an algorithm, their random streams and executors."""
