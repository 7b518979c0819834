"""What `agents/install.py` wires a host with: its settings files, and our parts in them."""
