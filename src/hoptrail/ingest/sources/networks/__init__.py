"""GraphML files and NetworkX graphs, each as tables of nodes and a table of edges."""
