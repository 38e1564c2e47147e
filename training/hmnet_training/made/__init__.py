"""Making the material for the bundled network that no corpus holds."""
