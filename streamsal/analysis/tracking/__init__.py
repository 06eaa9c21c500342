"""Time: when to look afresh, and how objects keep their identity in between."""
