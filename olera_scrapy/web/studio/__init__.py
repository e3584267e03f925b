"""The rule studio: OLERA's enclose, drill down, roll up and name, in a browser."""
