"""From .ccp text to rule objects and back. Only this package knows the syntax."""
