"""Finding patients' ids in a raw table: by their labels, and by what their rows have in common."""
