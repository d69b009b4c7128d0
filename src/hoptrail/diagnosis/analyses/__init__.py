"""The two papers' analyses. docs/diagnosis.md states each definition."""
