"""Following the panes of a tmux server into sessions' logs."""
