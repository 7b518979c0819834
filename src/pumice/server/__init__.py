"""The team server: parse, call one function, present."""
