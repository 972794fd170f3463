"""The keywords task: its material, its made-up scenes, its losses and its thresholds."""
