"""From a backend's claim to a checked answer."""
