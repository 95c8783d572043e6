"""What stays on the sensor while the subject moves: dust, hot pixels and burnt-in labels."""
