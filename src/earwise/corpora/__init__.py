"""One reader a data layout, all giving the same `Corpus`."""
