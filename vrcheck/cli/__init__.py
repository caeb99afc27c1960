"""The vrcheck command."""
