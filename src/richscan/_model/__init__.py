"""What a caller gets: results, reasons and records."""
