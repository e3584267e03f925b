"""The paper's operations on a rule, and the spreadsheet that shows their effect."""
