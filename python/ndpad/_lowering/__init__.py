"""Pads, gradients and halos in a framework's own operations."""
