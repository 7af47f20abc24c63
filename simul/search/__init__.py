"""Searching whole sentences, and reranking what is found. The live path never imports it."""
