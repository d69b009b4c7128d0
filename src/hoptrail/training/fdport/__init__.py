"""FD-PORT (Shen et al., SIGIR 2025): rounds of tree search and update."""
