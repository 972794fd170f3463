"""Audio files and arrays as mono 16 kHz float samples, block by block."""
