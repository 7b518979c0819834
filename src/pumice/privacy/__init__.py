"""Pure text: redaction, and the fence around what reaches a model."""
