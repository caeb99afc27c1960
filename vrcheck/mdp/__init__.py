"""Models, their solvers, hard instances and loaders."""
