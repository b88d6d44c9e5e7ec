"""What any front end can ask for. Nothing here parses arguments or prints."""
