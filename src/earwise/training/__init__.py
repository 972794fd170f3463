"""Recipes, batches, the training loop and export."""
