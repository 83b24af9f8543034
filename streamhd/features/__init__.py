"""Signals to frames. Each stage takes a block with time on its first axis, of any length."""
