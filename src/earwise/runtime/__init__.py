"""The model file, and what turns its scores into segments. No PyTorch."""
