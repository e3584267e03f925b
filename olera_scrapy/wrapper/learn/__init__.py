"""Making templates from an example record and the training pages."""
