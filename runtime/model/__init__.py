"""From documents to the flat, typed model, with every fault on the way."""
