"""Every thread and queue of one source."""
