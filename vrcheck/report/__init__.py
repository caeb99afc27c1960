"""Results as terminal text, JSON, JUnit, HTML, Markdown and LaTeX."""
