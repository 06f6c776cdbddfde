"""The gates that turn what users pass into what the engine reads."""
