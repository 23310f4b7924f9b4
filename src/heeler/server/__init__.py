"""`heeler serve`: the circuit-breaker proxy, the dashboard and its API."""
