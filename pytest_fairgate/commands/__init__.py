"""What each `fairgate` command does. Each loads only when it is the one that was typed."""
