"""What a text says: a number, a price, a date, a word on stock. Every method reads them here."""
