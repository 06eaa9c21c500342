"""Every thread, queue and process."""
