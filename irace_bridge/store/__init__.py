"""One SQLite file in the results folder: settings, every finished run, and finished results."""
