"""The web application, and what every request passes."""
