"""From rows to facts. A `Grid` of cells gets a layout, and `mapping` makes its nodes and edges."""
