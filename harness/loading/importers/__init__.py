"""Readers of other formats. Each turns a file or a folder into drafts of engine folders."""
