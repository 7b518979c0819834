"""The facts in a transcript, whichever host wrote it."""
