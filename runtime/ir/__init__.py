"""The typed intermediate representation that every back end reads."""
