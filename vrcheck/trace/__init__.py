"""The array graph, the tracer that records it, and its evaluations."""
