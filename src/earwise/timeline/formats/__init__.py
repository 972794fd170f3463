"""One module a label format: `read` for training labels, `render` for results."""
