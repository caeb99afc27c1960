"""Proofs for every size: z3 searches, a solver-free checker decides."""
