"""From choices to the rules under `[ranking]`."""
