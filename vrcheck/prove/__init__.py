"""Proofs for every size: a search finds a certificate, and a small checker decides."""
