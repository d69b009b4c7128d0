"""Find the structures that a model confuses (DR², section 4.2), and write inverse questions."""
