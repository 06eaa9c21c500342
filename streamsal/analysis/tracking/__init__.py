"""How objects keep their identity, and their boxes stay steady."""
