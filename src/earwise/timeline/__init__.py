"""Segments, timelines and the file formats that hold them."""
