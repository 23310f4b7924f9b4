"""Each source turns what it sees into events, and judges nothing."""
