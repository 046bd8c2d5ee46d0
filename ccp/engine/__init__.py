"""From rules, queries and history to ratings. One query and a million take the same path."""
