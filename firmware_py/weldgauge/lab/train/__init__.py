"""Training the lab's networks. Only this package needs the `train` extra."""
