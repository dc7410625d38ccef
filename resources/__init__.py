"""Icons, themes, the example workspace and C support files."""
