"""The vocabulary: subjects, laws, relations, claims and results."""
