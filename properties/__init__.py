"""The laws of each kind of subject, and the tested claims of each source."""
