"""A fold over events with bounded state, given the time. It reads no file, clock or environment."""
