"""The GPU benchmark. Run it with ``make bench-gpu``."""
