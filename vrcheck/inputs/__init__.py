"""What a subject and a law are given: domains, calls, and the symbolic statement."""
