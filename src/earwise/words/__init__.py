"""From written text to pronunciations."""
