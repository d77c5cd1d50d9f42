"""Robot and object models: what they contain, and their conversion to USD."""
