"""Charts and contact sheets. A notebook shows each, and its `save` writes it."""
