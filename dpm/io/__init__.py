"""Images and other files: finding them, reading them within limits, and writing them safely."""
