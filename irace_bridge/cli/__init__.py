"""The programs. They parse, call the library and print."""
