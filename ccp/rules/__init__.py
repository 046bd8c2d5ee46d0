"""What a rule file says: values, statements and declarations."""
