"""The laws of each kind of subject. Every check imports these, so they import little."""
