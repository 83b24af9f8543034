"""From examples to a model, and from a stream to events."""
