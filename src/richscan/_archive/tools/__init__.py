"""What reads an archive for something other than its records."""
