"""Installing, checking and showing heeler."""
