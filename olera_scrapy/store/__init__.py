"""The database: label-value table, listings, books and the query ledger."""
