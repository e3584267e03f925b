"""MARC, Dublin Core and OPDS records as plain data, under the names that schema.org has for their values."""
