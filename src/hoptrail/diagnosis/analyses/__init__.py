"""The two papers' analyses, free of any model. docs/diagnosis.md states each definition."""
