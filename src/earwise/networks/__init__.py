"""Front ends and networks. They touch no files."""
