"""N-best lists, the tuners that weight their features, and reranking. The live path imports none of this."""
