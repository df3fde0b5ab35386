"""What every other package stands on: errors, array types, time, files, record types and parallel work."""
