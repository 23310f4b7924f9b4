"""A watchdog for coding agents left running alone."""

__version__ = "0.1.0"
