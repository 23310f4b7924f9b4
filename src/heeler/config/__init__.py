"""Settings: flags, then HEELER_<KEY> variables, then a project's .heeler.toml, then config.toml."""
