"""The claims, one file a subject. A claim is named after its file and its function."""
