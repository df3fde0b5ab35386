"""Video files, streams and cameras, as five grey pictures a second."""
