"""How well a model does on cases that it never learnt from."""
