"""The `streamsal` command."""
