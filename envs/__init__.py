"""The environments. Build them with `netgames.make`."""
