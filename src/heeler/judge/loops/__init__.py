"""The loop score. Each signal is a module with `measure(trail)`; `score.SIGNALS` lists them."""
