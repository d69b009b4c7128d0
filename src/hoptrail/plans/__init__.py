"""Plans: their steps, execution, wording, evidence and SPARQL."""
