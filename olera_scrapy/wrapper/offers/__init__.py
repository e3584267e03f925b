"""The offers under a title, read from the words around its prices or from its data."""
